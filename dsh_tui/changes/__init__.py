"""The plan, its guards, and the one executor that carries it out and journals it."""
