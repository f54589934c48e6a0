"""The pane that shows one session."""
