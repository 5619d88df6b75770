"""The model once more: slow, in float64, one agent at a time, and straight from its description.

It takes the first network, the traits and who is committed or covered from the engine, and computes the same draws.
"""

from support.reference.measures import compute_expected_measures
from support.reference.society import Reference, list_neighbours

__all__ = ["Reference", "compute_expected_measures", "list_neighbours"]
