"""Planners: by hand, by rule, vacuum and undo."""
