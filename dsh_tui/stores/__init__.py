"""Where sessions lie. A store finds their logs, and never changes one."""
