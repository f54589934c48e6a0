"""Which logs a release of DSH refuses, and how each can be mended.

A rule and its repair are one piece of code: it notes the breach and puts the row right, so that the rules after it
see a sound log. `walk` applies them all, and `mending` proves the result.
"""
