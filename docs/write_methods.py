"""Writes the tables of methods.md from synthetic samples.

usage: python docs/write_methods.py
"""

import re
import warnings
from pathlib import Path

import numpy as np

from abm import ScenarioWarning, stats
from abm.studies.precision import reach_precision

PAGE = Path(__file__).with_name("methods.md")
SAMPLE_COUNT, PRECISION, MAX_REPLICATES = 1000, 0.01, 1000


def tabulate_splits(rng):
    def format_rates(*distributions):
        shapes = [(SAMPLE_COUNT, replicate_count) for replicate_count in (30, 100)]
        return [f"{max(stats.split(draw(shape)).found.mean() for draw in distributions):.1%}" for shape in shapes]

    def define_mixture(distance, share):
        return lambda shape: rng.normal(size=shape) + distance * (rng.random(shape) < share)

    unimodal = (
        rng.random,
        lambda shape: rng.normal(size=shape),
        lambda shape: rng.exponential(size=shape),
        lambda shape: rng.lognormal(0, 1.5, shape),
        lambda shape: rng.beta(0.3, 3, shape),
        lambda shape: rng.standard_t(2, shape),
    )
    return [
        ["distribution", "flagged, with 30 replicates", "with 100"],
        ["one mode: the worst of uniform, normal, exponential, lognormal, beta and t", *format_rates(*unimodal)],
        ["two equal normal modes, 6 SD apart", *format_rates(define_mixture(6, 0.5))],
        ["the same, 10 SD apart", *format_rates(define_mixture(10, 0.5))],
        ["15% of runs lying 20 SD from the rest", *format_rates(define_mixture(20, 0.15))],
    ]


def estimate_at_stop(outcomes):
    def estimate_prefix(replicate_count, _progress_share):
        return [stats.estimate(outcomes[:replicate_count])]

    stop = reach_precision(estimate_prefix, PRECISION, 2, MAX_REPLICATES, lambda _: None, 1)
    return stats.estimate(outcomes[: stop["replicates"]])


def tabulate_coverage(rng):
    shape = SAMPLE_COUNT, MAX_REPLICATES
    cases = {f"normal, SD {sd}": (0, rng.normal(0, sd, shape)) for sd in (0.01, 0.1)}
    for rate, jump in [(0.05, 0.5), (0.02, 0.5), (0.01, 0.5), (0.02, 1)]:
        outcomes = rng.normal(0, 0.005, shape) + jump * (rng.random(shape) < rate)
        cases[f"{rate:.0%} of runs jump by {jump}"] = rate * jump, outcomes
    rows = [["outcome", "coverage of the 95% interval", "mean replicates"]]
    for label, (true_mean, studies) in cases.items():
        estimates = list(map(estimate_at_stop, studies))
        coverage = np.mean([each.low <= true_mean <= each.high for each in estimates])
        rows.append([label, f"{coverage:.0%}", f"{np.mean([each.replicates for each in estimates]):.0f}"])
    return rows


if __name__ == "__main__":
    # A few samples stop at MAX_REPLICATES, as a study would.
    warnings.simplefilter("ignore", ScenarioWarning)
    page = PAGE.read_text(encoding="utf-8")
    for name, tabulate in {"splits": tabulate_splits, "coverage": tabulate_coverage}.items():
        header, *rows = tabulate(np.random.default_rng(1))
        table = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
        page = re.sub(rf"(<!-- table: {name} -->\n\n)(\|.*\n)*", rf"\g<1>{table}", page)
    PAGE.write_text(page, encoding="utf-8")
