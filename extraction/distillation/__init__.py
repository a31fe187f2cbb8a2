"""Tuning the numbers and the shape of short rule lists against any cost."""
