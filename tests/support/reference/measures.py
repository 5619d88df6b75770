"""The measures that are taken at every step."""

import math
from collections import defaultdict
from statistics import correlation, fmean

from support.reference.state import count_believer


def compute_expected_measures(claim, group):
    if not (agents := claim.list_members(group)):
        return defaultdict(lambda: math.nan)
    credences = [agent.credence for agent in agents]
    mean = fmean(credences)
    values = {
        "mean_credence": mean,
        "polarization": 4 * fmean((b - mean) ** 2 for b in credences),
        "private_support": fmean(count_believer(agent.log_odds) for agent in agents),
        "public_support": fmean(agent.report is True for agent in agents),
        "perceived_support": fmean(agent.q for agent in agents),
        "falsification": fmean(agent.is_falsifying for agent in agents),
        "silence": fmean(agent.report is None for agent in agents),
        "brier": fmean((b - claim.scenario.truth) ** 2 for b in credences),
        "false_posts": fmean(agent.has_false_post for agent in agents),
        "false_exposure": fmean(agent.read_fabrication for agent in agents),
        "cross_group_exposure": fmean(agent.read_outgroup for agent in agents),
    }
    if others := [each for each in claim.society.claims.values() if each is not claim]:
        columns = ([agent.credence for agent in each.list_members(group)] for each in others)
        values["issue_alignment"] = fmean(
            abs(correlation(credences, each)) if min(len(set(credences)), len(set(each))) > 1 else 0 for each in columns
        )
    groups = [name for name in claim.scenario.groups if claim.list_members(name)] if group == "all" else []
    parts = [compute_expected_measures(claim, name) for name in groups]
    for gap, name in (("group_gap", "mean_credence"), ("public_gap", "public_support")):
        levels = [part[name] for part in parts] or [math.nan]
        values[gap] = max(levels) - min(levels)
    return values
