"""Figures of a run's measures and effects."""
