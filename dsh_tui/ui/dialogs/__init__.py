"""Questions that float over a view."""
