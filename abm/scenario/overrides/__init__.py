"""Overrides of single settings by dotted key."""
