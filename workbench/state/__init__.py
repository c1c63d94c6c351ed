"""Param classes that hold all that a person can change. They run without a display."""
