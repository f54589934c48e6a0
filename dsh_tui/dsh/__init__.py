"""Everything about DSH's side: its home, logs, locks, processes, storages and APIs."""
