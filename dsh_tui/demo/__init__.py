"""A made-up, living home."""
