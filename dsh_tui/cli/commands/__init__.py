"""One module for each command. The help loads them all, so each imports lazily what only its `run` needs."""
