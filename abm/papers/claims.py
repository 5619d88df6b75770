"""The papers' claims: each is a statement, its expected value, and the value computed by `abm.cognition`."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from abm import cognition
from abm.cognition.maths import Flag, Real
from abm.cognition.myside import Rule
from abm.papers.discussion import Discussions, group_discussion

EXACT = 1e-9


@dataclass(frozen=True)
class Claim:
    statement: str
    expected: float
    computed: float
    tolerance: float = EXACT
    counts_cases: bool = False

    @property
    def holds(self) -> bool:
        return bool(abs(self.computed - self.expected) <= self.tolerance)


def claim_all_cases(statement: str, holds: Flag) -> Claim:
    """A claim about many cases. Its value is the number in which it is true."""
    return Claim(statement, np.size(holds), int(np.count_nonzero(holds)), tolerance=0, counts_cases=True)


def compute_sign(difference: Real) -> Real:
    """The sign of `difference`, or 0 if it is within rounding error of 0."""
    return np.where(abs(difference) < 1e-13, 0, np.sign(difference))


def is_close(first: Real, second: Real) -> Flag:
    return np.isclose(first, second, rtol=EXACT, atol=0)


CREDENCES = np.arange(1, 20) / 20
RATIOS = np.array([0.1, 0.25, 0.5, 0.9, 1, 1.1, 2, 4, 10])
BIASES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
SIX_DECIMALS = 5e-7


def check_propositions(rule: Rule) -> Iterator[Claim]:
    b, x, g = np.meshgrid(CREDENCES, RATIOS, BIASES, indexing="ij")
    bayes, biased = cognition.bayes_update(b, x), cognition.myside_update(b, x, g, rule)
    perceived = cognition.perceived_likelihood_ratio(b, x, g, rule)
    yield claim_all_cases("Prop. 1: Bayes raises b just if x < 1", compute_sign(bayes - b) == compute_sign(1 - x))
    yield claim_all_cases("Prop. 2: x' < x just if b > 1/2", compute_sign(x - perceived) == compute_sign(b - 0.5))
    yield claim_all_cases("Prop. 3: x' falls as b rises", np.diff(perceived, axis=0) < 0)
    yield claim_all_cases(
        "Prop. 4: ends above Bayes just if b > 1/2", compute_sign(biased - bayes) == compute_sign(b - 0.5)
    )
    yield _check_order_effect(rule)
    joint = cognition.coherence_network(b, (0.05, 0.05 * x), cognition.coherence_likelihoods(b, g, rule))
    which = "mirrored " if rule == "symmetric" else ""
    yield claim_all_cases(
        f"Prop. 6: the {which}network gives eq. 4", is_close(cognition.posterior_by_enumeration(joint), biased)
    )


def _check_order_effect(rule: Rule) -> Claim:
    b, x1, x2, g = np.meshgrid(CREDENCES, RATIOS, RATIOS, BIASES, indexing="ij")
    ratios = np.stack([x1, x2], axis=-1)
    in_order, swapped = (cognition.update_sequence(b, each, g, rule)[..., -1] for each in (ratios, ratios[..., ::-1]))
    return claim_all_cases(
        "Prop. 5: the smaller x first ends higher", compute_sign(swapped - in_order) == compute_sign(x1 - x2)
    )


def check_figures_and_values() -> Iterator[Claim]:
    perceived = cognition.perceived_likelihood_ratio(CREDENCES[:, None], 0.5, BIASES, "published")
    yield claim_all_cases("Fig. 1a: every curve has x' = 1/2 at b = 1/2", is_close(perceived[CREDENCES == 0.5], 0.5))
    growth, outward = np.diff(abs(perceived - 0.5), axis=0), np.diff(abs(CREDENCES[:, None] - 0.5), axis=0)
    yield claim_all_cases("Fig. 1a: distortion grows toward the ends", compute_sign(growth) == compute_sign(outward))
    lines = cognition.perceived_likelihood_ratio(CREDENCES[:, None], RATIOS, 1, "published")
    yield claim_all_cases("Fig. 1b: lines of slope 2(1 - b)", is_close(lines, 2 * (1 - CREDENCES[:, None]) * RATIOS))
    for_first, against_first = cognition.update_sequence(0.5, [[0.5, 2], [2, 0.5]], 0.5, "published")[:, -1]
    yield Claim("Fig. 2: x = 1/2 then 2 ends at", (1 + 2**0.5) / (3 + 2**0.5), for_first)
    yield Claim("Fig. 2: x = 2 then 1/2 ends at", (1 + 2**0.5) / (1 + 3 * 2**0.5), against_first)
    b = np.arange(21) / 20
    p2, q2 = cognition.coherence_likelihoods(b, 0.5, "published")
    yield Claim("Fig. 4: p2 is greatest at b =", 0.5, b[p2.argmax()])
    yield claim_all_cases("Fig. 4: p2 is 1/2 at b = 0 and b = 1", is_close(p2[[0, -1]], 0.5))
    yield claim_all_cases("Fig. 4: q2 falls as b rises", np.diff(q2) < 0)
    yield claim_all_cases("Fig. 4: p2 > q2 just if b > 1/2", compute_sign(p2 - q2) == compute_sign(b - 0.5))
    values: list[tuple[Rule, float, float, float]] = [
        ("published", 0.9, 0.5, 0.947368),
        ("published", 0.1, 1.5, 0.068966),
        ("symmetric", 0.9, 0.5, 0.947368),
        ("symmetric", 0.1, 2.0, 0.052632),
    ]
    for rule, prior, ratio, posterior in values:
        case = f"{rule}, b = {prior}, x = 1, g = 0.5"
        yield Claim(f"x': {case}", ratio, cognition.perceived_likelihood_ratio(prior, 1, 0.5, rule))
        yield Claim(f"Eq. 4: {case}", posterior, cognition.myside_update(prior, 1, 0.5, rule), SIX_DECIMALS)


def check_counterexamples() -> Iterator[Claim]:
    perceived = cognition.perceived_likelihood_ratio(CREDENCES, 0, 0.5, "published")
    yield claim_all_cases("Props. 2 and 3 fail at x = 0: x' = 0", perceived == 0)
    updated = cognition.myside_update(CREDENCES, 0, 0.5, "published")
    yield claim_all_cases("Prop. 4 fails at x = 0: equal to Bayes", updated == cognition.bayes_update(CREDENCES, 0))
    first, second = cognition.update_sequence(0.5, [[2, 0], [0, 2]], 0.5, "published")[:, -1]
    yield Claim("Prop. 5 fails at x2 = 0: the orders differ by", 0, second - first)
    biased = cognition.myside_update(0.9, 18, 0.5, "published")
    yield Claim("Less extreme than Bayes: b = 0.9, x = 18 ends not at 1/3 but", 1 / 2, biased)
    joint = cognition.coherence_network(0.1, (0.5, 0.5), cognition.coherence_likelihoods(0.1, 0.5, "published"))
    yield Claim("E counts against B: it takes b = 0.1 to", 2 / 29, cognition.posterior_by_enumeration(joint, None))
    yield Claim(
        "Eq. 8 misses the symmetric rule: b = 0.1, x = 1 ends not at 1/19 but",
        2 / 29,
        cognition.posterior_by_enumeration(joint),
    )


FACTS = np.arange(6)
REPORTS_H = (0.1780, 0.5339, 0.8306, 0.9624, 0.9954, 0.9998)
FOUR_DECIMALS = 5e-5


def check_equations() -> Iterator[Claim]:
    yield Claim(
        "Eq. 12: directional prior for utilities 3 and 1", 3 / 4, cognition.directional_prior([0.5, 0.5], [3, 1])[0]
    )
    yield Claim(
        "The motivated Beta prior has that mean", 3 / 4, cognition.toy_experiment(0, 0, 3, 1, "motivated").mean_credence
    )
    b = np.arange(1, 40, 2) / 40
    credences = np.stack([b, 1 - b], axis=-1)
    report = cognition.best_report(credences, [3, 1])
    yield claim_all_cases("Eq. 11: utilities 3 and 1 report H above 1/4", (report.hypothesis == 0) == (b > 1 / 4))
    yield claim_all_cases(
        "The credence stated is P(h*)", is_close(report.reported_credence, np.where(b > 1 / 4, b, 1 - b))
    )
    margin = cognition.utility_margin(cognition.to_log_odds(b), 1, 2, 0)
    shares = cognition.relative_utilities(credences, [3, 1])[:, 0]
    yield claim_all_cases("Eq. 7 is the engine's margin, as a share", is_close(cognition.to_credence(margin), shares))


def check_toy_experiment() -> Iterator[Claim]:
    decision, motivated = cognition.toy_experiment(FACTS), cognition.toy_experiment(FACTS, reasoner="motivated")
    for k in FACTS:
        yield Claim(f"Fig. 3: decision, {k} of 5 facts: mean credence", (k + 1) / 7, decision.mean_credence[k])
    for k in FACTS:
        yield Claim(f"Fig. 3: motivated, {k} of 5 facts: mean credence", (k + 3) / 9, motivated.mean_credence[k])
    utilities = np.arange(1, 10)[:, None]
    decision_by_utility, motivated_by_utility = (
        cognition.toy_experiment(FACTS, 5, utilities, 1, reasoner) for reasoner in ("decision", "motivated")
    )
    yield claim_all_cases(
        "Fig. 3: U(H) raises motivated credence", np.diff(motivated_by_utility.mean_credence, axis=0) > 0
    )
    yield claim_all_cases(
        "Fig. 3: U(H) leaves decision credence", np.diff(decision_by_utility.mean_credence, axis=0) == 0
    )
    for k, expected in zip(FACTS, REPORTS_H, strict=True):
        yield Claim(f"Fig. 4: {k} of 5 facts: P(report H)", expected, decision.report_probability[k], FOUR_DECIMALS)
    yield claim_all_cases(
        "Fig. 4: U(H) raises P(report H)", np.diff(decision_by_utility.report_probability, axis=0) > 0
    )


def check_stag_hunt() -> Iterator[Claim]:
    """The paper's example of support for climate policy: about 3/4, and taken to be 1/3."""
    game = cognition.stag_hunt(0.6, true_support=3 / 4, perceived_support=1 / 3)
    yield Claim("b = 0.6, stag 4, hare 3: H is best above support", 1 / 2, game.tipping_point)
    yield Claim("True support 3/4: the error that flips the report", -1 / 4, game.misperception)
    yield Claim("Perceived 1/3: the correction that flips it back", 1 / 6, game.correction)
    utilities = cognition.stag_hunt_utilities([3 / 4, 1 / 3, 1 / 3 + 0.16, 1 / 3 + 0.17])
    reports_h = cognition.best_report([0.6, 0.4], utilities).hypothesis == 0
    yield claim_all_cases("The best report flips there", reports_h == [True, False, False, True])


EXPECTED_RUNS, RUNS = 4000, 10_000
# With 21 shares, a correct implementation then misses one under about one seed in a hundred.
STANDARD_ERRORS = 3.5
STRONG, WEAK = (5, 2), (2, 5)
ROWS: dict[str, tuple[dict[str, Any], Discussions]] = {
    "n = 11, g = 0": ({"size": 11, "myside": 0}, Discussions(0.650, 0.650, 0.000)),
    "n = 11, g = 0.5": ({"size": 11, "myside": 0.5}, Discussions(0.674, 0.353, 0.541)),
    "n = 11, right side more biased": (
        {"size": 11, "myside": STRONG, "myside_if_wrong": WEAK},
        Discussions(0.718, 0.522, 0.429),
    ),
    "n = 11, wrong side more biased": (
        {"size": 11, "myside": WEAK, "myside_if_wrong": STRONG},
        Discussions(0.633, 0.218, 0.569),
    ),
    "n = 101, g = 0.2": ({"size": 101, "myside": 0.2}, Discussions(0.549, 0.408, 0.262)),
    "n = 101, g = 0.5": ({"size": 101, "myside": 0.5}, Discussions(0.564, 0.036, 0.943)),
    "n = 101, g = 0.5, published rule": (
        {"size": 101, "myside": 0.5, "rule": "published"},
        Discussions(0.580, 0.524, 0.453),
    ),
}


def check_discussions() -> Iterator[Claim]:
    majorities = []
    for seed, (row, (settings, expected)) in enumerate(ROWS.items()):
        computed = group_discussion(**settings, runs=RUNS, seed=seed)
        majorities.append(computed.correct_majority)
        for ending, share, ours in zip(Discussions._fields, expected, computed, strict=True):
            error = sqrt(share * (1 - share) * (1 / EXPECTED_RUNS + 1 / RUNS))
            yield Claim(f"{row}: {ending.replace('_', ' ')}", share, ours, STANDARD_ERRORS * error)
    _, small, right_biased, wrong_biased, _, large, _ = majorities
    yield claim_all_cases("The smaller group is right more often", small > large)
    yield claim_all_cases("More bias on the right side helps", right_biased > small)
    yield claim_all_cases("More bias on the wrong side harms", wrong_biased < small)
