"""Pure, incremental folds of events into figures, state and health."""
