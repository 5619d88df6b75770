"""The standard measures, computed at every step, and those that a scenario chooses."""

from abm.measures.opinion import bimodality, esteban_ray, extremity, group_distance, size_parity
from abm.measures.optional import get_measure, get_optional_measures
from abm.measures.snapshot import MeasuredAgents
from abm.measures.standard import MEASURES, Measure, Values, compute_measures, get_standard_measures
from abm.measures.structure import ei_index, generalized_euclidean, modularity, neighbour_correlation
from abm.scenario import Scenario

__all__ = [
    "MEASURES",
    "Measure",
    "MeasuredAgents",
    "Values",
    "bimodality",
    "compute_measures",
    "ei_index",
    "esteban_ray",
    "extremity",
    "generalized_euclidean",
    "get_measure",
    "get_measures",
    "get_standard_measures",
    "group_distance",
    "modularity",
    "neighbour_correlation",
    "size_parity",
]


def get_measures(scenario: Scenario) -> dict[str, Measure]:
    """Every measure in a scenario's results, in the order of their columns."""
    return {**get_standard_measures(scenario), **get_optional_measures(scenario)}
