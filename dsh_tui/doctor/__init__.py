"""Why a session will not open, and the plans that repair it."""
