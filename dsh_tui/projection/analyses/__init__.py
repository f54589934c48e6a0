"""One module for each part of a session's report. `detail.py` lists them, and none imports another."""
