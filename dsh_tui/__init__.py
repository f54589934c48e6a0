"""A terminal monitor and housekeeper for DeepSeek Harness sessions."""

__version__ = "0.1.0"
