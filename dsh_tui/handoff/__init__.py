"""Getting the work out of a session: handoff, reopen and export."""
