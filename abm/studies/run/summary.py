"""Which parts of the results the terminal and the default figures show."""

import pandas as pd

from abm.measures import MEASURES, get_measures
from abm.scenario import WHOLE, Scenario

MAX_GROUPS_SHOWN = 3
HEADLINE_MEASURES = ("private_support", "public_support", "falsification", "polarization", "false_posts")


def select_headline_measures(scenario: Scenario, timeseries: pd.DataFrame) -> list[str]:
    """Five standard measures, silence if anyone is ever silent, and those that the scenario adds."""
    silence = ["silence"] if "silence" in timeseries and (timeseries["silence"] > 0).any() else []
    chosen = [name for name in get_measures(scenario) if name not in MEASURES]
    # A ranking can move support and accuracy in opposite directions.
    return [*HEADLINE_MEASURES, *silence, *["brier"] * bool(scenario.feed), *chosen]


def summarise_agents_reached(agents_reached: pd.DataFrame) -> pd.DataFrame:
    """By arm, over replicates: agents (the mean), min_agents and max_agents."""
    counts = agents_reached.groupby("arm", observed=True, sort=False)["agents"]
    return counts.agg(agents="mean", min_agents="min", max_agents="max").reset_index()


def select_headline_groups(scenario: Scenario) -> list[str]:
    return [WHOLE, *find_targeted_groups(scenario)[:MAX_GROUPS_SHOWN]]


def find_targeted_groups(scenario: Scenario) -> list[str]:
    """The groups that some campaign or intervention singles out."""
    targets = [
        set(scenario.get_target_groups(each)) for arm in scenario.arm_names for each in scenario.list_influences(arm)
    ]
    singled_out = set().union(*(groups for groups in targets if len(groups) < len(scenario.groups)))
    return [group for group in scenario.groups if group in singled_out]


def select_plotted_groups(scenario: Scenario) -> list[str]:
    """The whole society, and then every group if they are few, or else the first that are singled out."""
    if len(scenario.groups) > MAX_GROUPS_SHOWN:
        return [WHOLE, *find_targeted_groups(scenario)[:MAX_GROUPS_SHOWN]]
    return [WHOLE, *scenario.groups] if len(scenario.groups) > 1 else [WHOLE]
