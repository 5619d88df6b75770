"""Frozen, validated settings: the single source of each default, range and description."""

from abm.scenario.loading import ScenarioSource, load_scenario
from abm.scenario.schema.distributions import Beta, Normal, Uniform
from abm.scenario.schema.influences import Campaign, Intervention
from abm.scenario.schema.networks import BlocksNetwork
from abm.scenario.schema.recording import Record
from abm.scenario.schema.rules import Rules, World
from abm.scenario.schema.scenario import CONTROL, EVERYONE, WHOLE, Scenario
from abm.scenario.schema.traits import Group, Traits
from abm.scenario.schema.user_data import FileNetwork

__all__ = [
    "CONTROL",
    "EVERYONE",
    "WHOLE",
    "Beta",
    "BlocksNetwork",
    "Campaign",
    "FileNetwork",
    "Group",
    "Intervention",
    "Normal",
    "Record",
    "Rules",
    "Scenario",
    "ScenarioSource",
    "Traits",
    "Uniform",
    "World",
    "load_scenario",
]
