"""A current, immutable picture of all sessions, and the questions asked of it."""
