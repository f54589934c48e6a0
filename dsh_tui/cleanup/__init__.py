"""Plans that change a home, and the one executor that carries them out."""
