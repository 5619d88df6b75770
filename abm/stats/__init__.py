"""Statistics over replicates. The functions on arrays are the core, and those on results make tidy tables of it."""

from abm.stats.contrasts import build_paired_table, compare, decay, find_combined_arms, interaction, reach
from abm.stats.descriptions import explain_verdicts, sentence
from abm.stats.intervals import Estimate, compute_window_mean, estimate, replicates_for
from abm.stats.outcomes import best_arm, two_outcomes
from abm.stats.splits import Split, split
from abm.stats.verdicts import VERDICTS, Ranking, get_direction, judge_effect, judge_interval, rank

__all__ = [
    "VERDICTS",
    "Estimate",
    "Ranking",
    "Split",
    "best_arm",
    "build_paired_table",
    "compare",
    "compute_window_mean",
    "decay",
    "estimate",
    "explain_verdicts",
    "find_combined_arms",
    "get_direction",
    "interaction",
    "judge_effect",
    "judge_interval",
    "rank",
    "reach",
    "replicates_for",
    "sentence",
    "split",
    "two_outcomes",
]
