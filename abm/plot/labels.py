"""The text of axis labels and notes."""

from collections.abc import Collection

from abm.measures import get_measure
from abm.scenario import Scenario
from abm.scenario.keys import WILDCARD, split_key
from abm.stats.descriptions import lowercase_label
from abm.stats.verdicts import get_direction

MAIN_MEASURES = ("public_support", "private_support", "polarization", "falsification")
MEASURE_UNITS = {
    "private_support": "share who believe H",
    "public_support": "share who say H",
    "perceived_support": "share thought to say H",
    "falsification": "share who say what they disbelieve",
    "polarization": "0 to 1",
    "false_posts": "share of agents",
    "silence": "share of agents",
    "false_exposure": "share of agents",
    "cross_group_exposure": "share of agents",
    "issue_alignment": "mean absolute correlation",
}
SHARE_MEASURES = set(MEASURE_UNITS) - {"polarization", "issue_alignment"}
BOUNDED_MEASURES = {*MEASURE_UNITS, "mean_credence", "brier"}  # from 0 to 1
SETTING_LABELS = {
    "agents.myside": "myside bias",
    "groups.myside": "myside bias",
    "arms.at": "delivery step",
    "arms.count": "agents reached",
    "arms.kind": "kind of intervention",
    "claims.evidence": "strength of evidence",
    "feed.ranking": "feed ranking",
    "network.kind": "kind of network",
    "network.path": "network file",
    "network.size": "number of agents",
    "rules.belief": "belief model",
    "rules.myside": "myside rule",
    "rules.payoff": "payoff rule",
    "world.evidence": "strength of evidence",
}
NO_INTERVALS = "One replicate, so there are no intervals."


def get_measure_label(measure: str) -> str:
    return get_measure(measure).label


def format_level_label(measure: str) -> list[str]:
    return [get_measure_label(measure), *([f"({MEASURE_UNITS[measure]})"] if measure in MEASURE_UNITS else [])]


def format_effect_label(measure: str) -> list[str]:
    return [
        f"Effect on {lowercase_label(get_measure_label(measure))}",
        *["(share of agents)"] * (measure in SHARE_MEASURES),
    ]


def format_key(key: str) -> str:
    """A dotted key in words: `arms.nudge.0.half_life` is "Half life (nudge)"."""
    section, *parts = split_key(key)
    owners = []
    if section in ("groups", "arms", "claims") and parts:
        name, *parts = parts
        owners += [name] * (name != WILDCARD)
    if section == "groups" and len(parts) > 2 and parts[0] == "claims":
        _, name, *parts = parts
        owners += [name] * (name != WILDCARD)
    if section in ("arms", "campaigns") and parts:
        index, *parts = parts
        first = index in ("0", WILDCARD)
        if section == "campaigns" and not parts:
            return "Campaign" if first else f"Campaign {int(index) + 1}"
        if section == "campaigns":
            owners.append("campaign" if first else f"campaign {int(index) + 1}")
        elif not first:
            owners.append(f"part {int(index) + 1}")
    words = " ".join(SETTING_LABELS.get(f"{section}.{part}", part) for part in parts) or section
    words = words.replace("_", " ")
    return words[:1].upper() + words[1:] + (f" ({', '.join(owners)})" if owners else "")


def format_keys(keys: Collection[str]) -> dict[str, str]:
    """By key. Keys whose labels would be equal are their own labels."""
    labels = [format_key(key) for key in keys]
    return {key: label if labels.count(label) == 1 else key for key, label in zip(keys, labels, strict=True)}


def describe_direction(scenario: Scenario, measure: str) -> str:
    return ("", " (higher helps)", " (lower helps)")[get_direction(scenario, measure)]


def describe_intervals(replicates: int, marks: str, paired: bool = False) -> str:
    if replicates == 1:
        return NO_INTERVALS
    return f"Means of {replicates:,} replicates; {marks} are 95% {'paired ' if paired else ''}t intervals of the mean."


def describe_truth(scenario: Scenario) -> str:
    return f"The claim H is {str(scenario.truth).lower()}."
