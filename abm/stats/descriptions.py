"""Describes effects and verdicts in sentences."""

from collections.abc import Iterable
from math import floor, isfinite, log10

from abm.measures import get_measure
from abm.scenario import CONTROL, WHOLE, Scenario
from abm.stats.intervals import LEVEL
from abm.stats.verdicts import get_min_effect, judge_effect

EXCLUSION_RULE = "An arm that makes the Brier score clearly worse is never best."


def explain_verdicts(scenario: Scenario, measures: Iterable[str]) -> str:
    """Define the verdicts that `measures` can get, other than "unclear", which each kind of output words itself."""
    measures = list(measures)
    sentences = []
    is_directed = [get_measure(measure).better != "neither" for measure in measures]
    if any(is_directed):
        sentences.append(
            '"Helps" means closer to the truth: more support for the true side, a lower Brier score or fewer '
            f"fabricated posts{', shared or read' * ('false_exposure' in measures)}."
        )
    if not all(is_directed):
        sentences.append("A measure that is not tied to the truth is only raised or lowered.")
    return " ".join([*sentences, *filter(None, [explain_negligible(scenario, measures)])])


def explain_negligible(scenario: Scenario, measures: Iterable[str]) -> str:
    """Empty if `min_effect` applies to none of `measures`."""
    if not any(get_min_effect(scenario, measure) for measure in measures):
        return ""
    varied = scenario.sweep and "min_effect" in scenario.sweep.vary
    bound = "min_effect" if varied else f"{scenario.min_effect:g} (min_effect)"
    return f'"Negligible" means that the interval lies within ±{bound}.'


def describe_group(group: str) -> str:
    return "all agents" if group == WHOLE else group


def describe_claim(scenario: Scenario) -> str:
    """The claim of a scenario from `select_claim`, as in "Claim hoax (false)". It is empty under `[world]`."""
    return f"Claim {scenario.claim} ({'true' if scenario.truth else 'false'})" if scenario.claim else ""


def describe_steps(first: int, last: int) -> str:
    return f"at step {last}" if first == last else f"averaged over steps {first} to {last}"


def count_decimals(effect: float, low: float, high: float) -> int:
    """Enough to show two digits of the interval's width, and that an end near 0 is not 0."""
    sizes = [(high - low) / 10, abs(low), abs(high)] if high > low else [abs(effect) / 10]
    return min(max([2, *(-floor(log10(size)) for size in sizes if size > 0 and isfinite(size))]), 8)


def sentence(
    scenario: Scenario,
    arm: str,
    group: str,
    measure: str,
    effect: float,
    ci_low: float,
    ci_high: float,
    *,
    claim: str | None = None,
    against: str = CONTROL,
    level: float = LEVEL,
    **_other_columns: object,
) -> str:
    """An effect as a plain sentence. It takes a row of `results.effects` or `compare`: `sentence(scenario, **row)`."""
    if claim is not None and claim != scenario.claim:
        scenario = scenario.select_claim(claim)
    details, decimals = get_measure(measure), count_decimals(effect, ci_low, ci_high)
    subject = f"{lowercase_label(details.label)} among {describe_group(group)}"
    prefix = f"{f'On {scenario.claim}, compared' if scenario.claim else 'Compared'} with {against}, {arm}"
    verdict = judge_effect(scenario, measure, ci_low, ci_high)
    interval = f"{100 * level:g}% interval {ci_low:+.{decimals}f} to {ci_high:+.{decimals}f}"
    if not verdict:
        change = f"changed {subject} by {effect:+.{decimals}f}" if effect else f"left {subject} unchanged"
        return f"{prefix} {change} in one replicate. That gives no interval, so it may be Monte Carlo error."
    if verdict == "none":
        return f"{prefix} left {subject} exactly the same in every replicate."
    if verdict == "unclear":
        return f"{prefix} had no detectable effect on {subject} ({effect:+.{decimals}f}, {interval})."
    if verdict == "negligible":
        return f"{prefix} had a negligible effect on {subject} ({effect:+.{decimals}f}, {interval})."
    judgement = {"helps": ", which helps", "harms": ", which harms"}.get(verdict, "")
    verb = "raised" if effect > 0 else "lowered"
    return f"{prefix} {verb} {subject} by {abs(effect):.{decimals}f} ({interval}){judgement}."


def lowercase_label(label: str) -> str:
    """Lower the first letter, unless the label starts with a name or an abbreviation."""
    first = label.split(" ")[0]
    is_name = first in ("Brier", "Gini") or "'" in first or not first[1:].islower()
    return label if is_name else label[0].lower() + label[1:]
