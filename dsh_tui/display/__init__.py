"""Results as styled lines, shared by the commands and the app."""
