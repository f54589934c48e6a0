"""The parts that views are made of. They draw what they are given, and know nothing of the host."""
