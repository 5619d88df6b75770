"""Run the shipped studies, and rewrite their figures and tables in studies.md. Arguments select studies by name."""

import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, wraps
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

import abm
from abm import plot, stats
from abm.measures import get_measures
from abm.scenario.keys import find_masked_keys
from abm.scenario.overrides.parsing import format_setting
from abm.stats.verdicts import get_min_effect
from abm.studies.protocol import ExecutionOptions, open_runner
from abm.studies.robustness.descriptions import HIGH_NOISE_SHARE, describe_condition, format_share
from abm.studies.robustness.drivers import DriverSearch
from abm.studies.robustness.noise import remove_noise
from abm.studies.robustness.plan import compute_window_means, derive_seeds, plan_robustness
from abm.studies.robustness.sampling import draw_parameter_sets
from abm.studies.robustness.tables import QUANTILES, SIGNS, classify_effects, select_verdict
from abm.studies.variants import Variants, load_without_warnings

PAGE = Path(__file__).with_name("studies.md")
IMAGE_DIRECTORY = PAGE.parent / "images"
BELIEF, SPEECH, POSTS = "private_support", "public_support", "false_posts"
MEASURE_TITLES = {
    BELIEF: "belief",
    SPEECH: "speech",
    POSTS: "false posts",
    "brier": "Brier score",
    "group_gap": "gap in credence",
    "issue_alignment": "alignment",
    "perceived_support": "perceived support",
}
DEFAULT_DRAW_COUNT, CONTRAST_DRAW_COUNT, REPLICATES_PER_DRAW = 150, 100, 2
# A feed makes each draw about ten times slower, and a classical belief model twice.
DRAW_COUNTS, MODEL_DRAW_COUNT = {"conspiracy": 500, "feeds": 50, "platform": 50}, 100

type Rows = list[dict[str, Any]]
type Overrides = Mapping[str, Any]

SHIPPED: Overrides = {}


class Term(NamedTuple):
    """`weight` times the level of `arm`, in the scenario with `overrides`."""

    weight: float
    arm: str
    overrides: Overrides


@dataclass(frozen=True)
class Finding:
    """The sum of `terms` for one measure, group and claim: a row of a table."""

    label: str
    measure: str
    terms: Sequence[Term]
    group: str = "all"
    claim: str | None = None
    method: str = "contrast"
    """The source of its range: "robustness" for `abm robustness`, "contrast" for `analyze_contrast`, or "none"."""


def define_effect(arm: str, measure: str, overrides: Overrides = SHIPPED, note: str = "", **fields: Any) -> Finding:
    terms = [Term(1, arm, overrides), Term(-1, "control", overrides)]
    return Finding(f"`{arm}`{note and ', '}{note}", measure, terms, **{"method": "robustness"} | fields)


def define_variation(arm: str, measure: str, overrides: Overrides, note: str, **fields: Any) -> Finding:
    """An effect at one point that the default ranges do not cover. It gets no range."""
    return define_effect(arm, measure, overrides, note, method="none", **fields)


def define_arm_difference(
    arm: str, against: str, measure: str, overrides: Overrides = SHIPPED, note: str = "", **fields: Any
) -> Finding:
    label = f"`{arm}`" if against == "control" else f"`{arm}` minus `{against}`"
    terms = [Term(1, arm, overrides), Term(-1, against, overrides)]
    return Finding(f"{label}{note and ', '}{note}", measure, terms, **fields)


def define_point_difference(
    label: str, point: Overrides, against: Overrides, measure: str = "polarization", arm: str = "control", **fields: Any
) -> Finding:
    return Finding(label, measure, [Term(1, arm, point), Term(-1, arm, against)], **fields)


def define_interaction(arm: str, parts: Sequence[str], measure: str) -> Finding:
    terms = [Term(1, arm, {}), *(Term(-1, part, {}) for part in parts), Term(1, "control", {})]
    return Finding(f"`{arm}` minus the sum of its parts", measure, terms)


def cache_by_repr[R](function: Callable[..., R]) -> Callable[..., R]:
    """`functools.cache` for positional arguments that are not hashable."""
    results: dict[str, R] = {}

    @wraps(function)
    def get_result(*arguments: Any) -> R:
        if (key := repr(arguments)) not in results:
            results[key] = function(*arguments)
        return results[key]

    return get_result


def load_point(name: str, overrides: Overrides) -> abm.Scenario:
    return load_without_warnings(name, {"sweep": None, **overrides})


@cache_by_repr
def run_study(name: str) -> Any:
    return abm.run(name) if abm.load_scenario(name).sweep else run_point(name, {})


@cache_by_repr
def run_point(name: str, overrides: Overrides) -> Any:
    return abm.run(load_point(name, overrides))


def get_draw_count(name: str, overrides: Overrides) -> int:
    if "rules.belief" in overrides:
        return MODEL_DRAW_COUNT
    return DEFAULT_DRAW_COUNT if overrides else DRAW_COUNTS.get(name, DEFAULT_DRAW_COUNT)


@cache_by_repr
def analyze_point(name: str, overrides: Overrides) -> Any:
    return abm.analyze_robustness(load_point(name, overrides), draws=get_draw_count(name, overrides))


@cache_by_repr
def run_draws(name: str, overrides: Overrides) -> np.ndarray:
    """The draws of `abm robustness NAME` with `overrides` held, by [measure, arm, claim, group, draw, replicate]."""
    base = load_point(name, {"replicates": REPLICATES_PER_DRAW})
    points = []
    for seed, draw in zip(
        derive_seeds(base, CONTRAST_DRAW_COUNT), draw_parameter_sets(base, CONTRAST_DRAW_COUNT).overrides, strict=True
    ):
        held = find_masked_keys(draw, overrides)
        points.append(
            {key: draw[key] for key in draw if key not in held} | {"seed": seed, "steps": base.window[1], **overrides}
        )
    with open_runner(plan_robustness(base), ExecutionOptions()) as runner:
        levels = list(runner.run_scenarios(Variants(base, points, warn=False), compute_window_means))
    return np.moveaxis(np.array(levels), (0, 1), (-2, -1))


def analyze_contrast(name: str, finding: Finding) -> tuple[dict[str, Any], Rows]:
    """A row like those of `robustness.csv`, and its drivers. `abm robustness` compares arms with control only."""
    scenario = load_point(name, {})
    measure_index = list(get_measures(scenario)).index(finding.measure)
    claim_index = list(scenario.claims).index(finding.claim) if finding.claim else 0
    group_index = ["all", *scenario.groups].index(finding.group)
    samples = sum(
        weight * run_draws(name, overrides)[measure_index, scenario.arm_names.index(arm), claim_index, group_index]
        for weight, arm, overrides in finding.terms
    )
    estimates = stats.estimate(samples)
    values, noise_share = remove_noise(estimates.mean, estimates.standard_error, REPLICATES_PER_DRAW)
    signs = classify_effects(values, get_min_effect(scenario, finding.measure))
    summary = {column: np.quantile(values, quantile) for column, quantile in QUANTILES.items()}
    summary |= {sign: (signs == sign).mean() for sign in SIGNS} | {"noise_share": noise_share}
    labels, verdict = draw_parameter_sets(scenario, CONTRAST_DRAW_COUNT).labels, select_verdict(summary)
    drivers = DriverSearch(labels, len(FINDINGS[name])).find_drivers(list(labels), signs, verdict)
    return summary, [each._asdict() | {"verdict": verdict} for each in drivers]


def select_rows(table: pd.DataFrame, **values: Any) -> Rows:
    """The rows with these column `values`. A value of None matches every row."""
    for column, value in values.items():
        table = table if value is None else table[table[column] == value]
    return table.to_dict("records")


def analyze_finding(name: str, finding: Finding) -> tuple[dict[str, Any], Rows]:
    if finding.method == "contrast":
        return analyze_contrast(name, finding)
    _, arm, overrides = finding.terms[0]
    results = analyze_point(name, overrides)
    cell = {"arm": arm, "claim": finding.claim, "group": finding.group, "measure": finding.measure}
    (summary,) = select_rows(results.robustness, **cell)
    return summary, select_rows(results.drivers, **cell)


def compute_replicates(name: str, finding: Finding) -> pd.Series:
    """Each replicate's value of `finding` at the shipped settings, over the scenario's `window`."""
    total = 0
    for weight, arm, overrides in finding.terms:
        results = run_point(name, overrides)
        rows = (results.select_claim(finding.claim) if finding.claim else results).timeseries
        is_selected = (rows["arm"] == arm) & (rows["group"] == finding.group)
        rows = rows[is_selected & rows["step"].between(*results.scenario.window)]
        total += weight * rows.groupby("replicate")[finding.measure].mean()
    return total


def format_points(value: float, decimals: int = 1) -> str:
    return f"{100 * value:+z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def format_estimate(mean: float, high: float) -> str:
    """The mean, and the half-width of its interval, whose upper end is `high`."""
    return f"{format_points(mean, 2)} ±{100 * (high - mean):.2f}"


def format_shipped(name: str, finding: Finding) -> str:
    mean, _, high, *_ = stats.estimate(compute_replicates(name, finding))
    return format_estimate(mean, high)


def format_range(summary: Mapping[str, Any]) -> str:
    median, low, high = (format_points(summary[column]) for column in QUANTILES)
    return f"{median} ({low} to {high}){'†' * bool(summary['noise_share'] > HIGH_NOISE_SHARE)}"


def format_signs(summary: Mapping[str, Any]) -> str:
    return f"{format_share(summary['positive'])}, {format_share(summary['negative'])}"


def format_drivers(drivers: Rows) -> str:
    if not drivers:
        return ""
    clauses = (f"`{each['setting']}` {describe_condition(each)} ({format_share(each['share_if'])})" for each in drivers)
    return f"{drivers[0]['verdict']} in {format_share(drivers[-1]['share_otherwise'])} unless {' or '.join(clauses)}"


def describe_finding(finding: Finding) -> str:
    group = "" if finding.group == "all" else f" of `{finding.group}`"
    claim = f" on `{finding.claim}`" if finding.claim else ""
    return f"{finding.label}: {MEASURE_TITLES.get(finding.measure, finding.measure)}{group}{claim}"


def tabulate_finding(name: str, finding: Finding) -> dict[str, str]:
    cells = ["", "", ""]
    if finding.method != "none":
        summary, drivers = analyze_finding(name, finding)
        cells = [format_range(summary), format_signs(summary), format_drivers(drivers)]
    row = {"effect": describe_finding(finding), "shipped": format_shipped(name, finding)}
    return row | dict(zip(("range", "positive, negative", "conditions"), cells, strict=True))


def format_command(name: str, overrides: Overrides) -> str:
    words = ["abm", "robustness", name, "--draws", str(get_draw_count(name, overrides))]
    for key, value in overrides.items():
        words += ["--set", f"{key}={format_setting(value)}"]
    return shlex.join(words)


def format_table(rows: Rows) -> str:
    """Columns that are empty in every row are omitted."""
    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    lines = [titles, ["---"] * len(titles), *([row[title] for title in titles] for row in rows)]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def format_findings(key: str) -> str:
    """The table of `FINDINGS[key]`, and the commands that give its ranges."""
    name, findings = key.split()[0], FINDINGS[key]
    commands = dict.fromkeys(
        format_command(name, each.terms[0].overrides) if each.method == "robustness" else format_script_command(name)
        for each in findings
        if each.method != "none"
    )
    table = format_table([tabulate_finding(name, each) for each in findings])
    return f"{table}\nRanges: {'; '.join(f'`{each}`' for each in commands)}.\n" if commands else table


def format_script_command(name: str) -> str:
    return f"python docs/draw_studies.py {name}"


def format_overview() -> str:
    """For each section of the page, its first bold sentence and its study's first finding."""
    sections = re.findall(r"## (.*)\n\n`abm run (\w+)`.*\n\n\*\*([^*]+)", PAGE.read_text(encoding="utf-8"))
    rows = []
    for title, name, answer in sections:
        link = f"[{title}](#{title.lower().replace(',', '').replace(' ', '-')})"
        cells = tabulate_finding(name, FINDINGS[name][0]) | {"conditions": ""}
        rows.append({"study": link, "finding": " ".join(answer.split())} | cells)
    return format_table(rows)


def format_conspiracy_models() -> str:
    rows = []
    for model in CLASSICAL_MODELS:
        finding = define_effect("second_order", SPEECH, {"rules.belief": model}, group="sceptics")
        rows.append(tabulate_finding("conspiracy", finding) | {"effect": f"`{model}`"})
    return f"{format_table(rows)}\nRanges: `{format_command('conspiracy', {'rules.belief': 'MODEL'})}`.\n"


def format_models() -> str:
    results = run_study("models")
    return format_table(
        [
            {"`rules.belief`": f"`{model}`"}
            | {
                f"`{row['arm']}`": format_estimate(row["effect"], row["ci_high"])
                for row in select_rows(results.effects, point=point, group="all", measure=BELIEF)
            }
            for point, model in enumerate(results.points["rules.belief"])
        ]
    )


def format_best_arms() -> str:
    table = analyze_point("regimes", {}).robustness
    return format_table(
        [
            {"best for": MEASURE_TITLES[measure]}
            | {
                f"`{row['arm']}`": format_share(row["probability_best"])
                for row in select_rows(table, group="all", measure=measure)
            }
            for measure in (BELIEF, SPEECH, POSTS)
        ]
    )


def format_spillover() -> str:
    rows = []
    for coverage, overrides in COVERAGE.items():
        table = stats.reach(run_point("herd", overrides))
        rows.append(
            {"coverage": coverage}
            | {
                f"`{row['arm']}`, {'reached' if row['reached'] else 'unreached'}": format_estimate(
                    row["effect"], row["ci_high"]
                )
                for row in select_rows(table, group="all", measure=BELIEF)
            }
        )
    return format_table(rows)


def list_empirical_overrides() -> dict[str, Any]:
    """The traits and levers of `empirical`, as overrides of `conspiracy`. The groups' priors come last."""
    scenario = abm.load_scenario("empirical")
    traits = ("myside", "evidence_weight", "discernment", "false_alarm", "conformity_utility")
    overrides = {f"agents.{name}": getattr(scenario.agents, name) for name in traits}
    for arm, lever in (
        ("nudge", "discernment_gain"),
        ("inoculation", "discernment_gain"),
        ("inoculation", "false_alarm_gain"),
    ):
        overrides[f"arms.{arm}.0.{lever}"] = getattr(scenario.arms[arm][0], lever)
    for name, group in scenario.groups.items():
        overrides |= {f"groups.{name}.prior.{key}": getattr(group.prior, key) for key in ("mean", "concentration")}
    return overrides


def select_sceptics(findings: Sequence[Finding]) -> list[Finding]:
    return [replace(each, group="sceptics") for each in findings]


EMPIRICAL = list_empirical_overrides()
EMPIRICAL_TRAITS = {key: value for key, value in EMPIRICAL.items() if not key.startswith("groups.")}
CLASSICAL_MODELS = ["degroot", "friedkin_johnsen", "biased_assimilation", "hegselmann_krause", "deffuant", "voter"]
FABRICATIONS, FALSE_CONSENSUS = {"campaigns.0.false_consensus": 0}, {"campaigns.0.false_share": 0}
NO_BIAS, NO_IDENTITY, NO_CONFORMITY = (
    {f"agents.{name}": 0} for name in ("myside", "identity_utility", "conformity_utility")
)
NO_CAUSE = NO_BIAS | NO_IDENTITY | NO_CONFORMITY
NO_INFORMATION = {"world.evidence": 1e-9, "world.false_strength": 1e-9}
MIXED, SEGREGATED = {"network.homophily": 0.5}, {"network.homophily": 0.95}
STRONG_IDENTITY = {"agents.identity_utility": 2}
PREDICTED_POINT = {"world.evidence": 0.025, "groups.sceptics.identity_utility": 2}
PARTISAN_PRIORS = {
    f"groups.{group}.claims.{claim}.prior": {"dist": "beta", "mean": mean, "concentration": 10}
    for group, means in (("left", (0.6, 0.4)), ("right", (0.4, 0.6)))
    for claim, mean in zip(("first", "second"), means, strict=True)
}
AT = {step: {"arms.*.0.at": step} for step in (1, 40, 90)}
COVERAGE = {share: {"arms.*.0.coverage": share} for share in (0.5, 0.9)}
REWIRING = {rule: {"agents.rewire_rate": 0.025, "rules.rewire_to": rule} for rule in ("random", "like_minded")}

# A key is a study's name, optionally followed by a space and a qualifier. The overview has each study's first row.
FINDINGS: dict[str, list[Finding]] = {
    "conspiracy": select_sceptics(
        [
            *(define_effect(arm, SPEECH) for arm in ("second_order", "inoculation", "nudge")),
            define_effect("second_order", BELIEF),
            define_variation("second_order", SPEECH, {"groups.sceptics.prior.mean": 0.4}, "their mean prior 0.4"),
            define_variation("second_order", SPEECH, {"arms.second_order.0.norm_weight": 0}, "no poll"),
            define_variation("nudge", SPEECH, {"arms.nudge.0.bias_reduction": 0.1}, "`bias_reduction` 0.1"),
        ]
    ),
    "conspiracy empirical": select_sceptics(
        [
            *(define_effect(arm, SPEECH, EMPIRICAL) for arm in ("second_order", "inoculation", "nudge")),
            define_variation("second_order", SPEECH, EMPIRICAL_TRAITS, "with the priors of `conspiracy`"),
        ]
    ),
    "empirical": [define_effect(arm, SPEECH) for arm in ("incentive", "poll", "inoculation", "nudge")],
    "flood": select_sceptics([define_effect(arm, BELIEF) for arm in ("inoculation", "nudge", "second_order")]),
    "doubt": select_sceptics(
        [define_effect(arm, BELIEF) for arm in ("consensus", "inoculation", "second_order_nudge")]
    ),
    "incentive": [
        define_effect("incentive", SPEECH, group="decision"),
        define_effect("incentive", BELIEF, group="decision"),
        define_effect("incentive", BELIEF, group="motivated"),
        define_variation("incentive", SPEECH, {"agents.prior.mean": 0.5}, "mean prior 0.5", group="decision"),
        define_variation("incentive", SPEECH, {"agents.forgetting": 0}, "no forgetting", group="decision"),
    ],
    "nudges": [
        # The two kinds' levers are drawn independently, so the difference between the arms would not isolate the cue.
        *(
            define_point_difference("the peer cue", {}, {"arms.second_order.0.cue_weight": 0}, measure, "second_order")
            for measure in (BELIEF, POSTS)
        ),
        define_arm_difference("first_order", "control", BELIEF),
    ],
    "inoculations": [
        define_effect("second_order", SPEECH, FALSE_CONSENSUS, "false consensus"),
        define_effect("first_order", SPEECH, FALSE_CONSENSUS, "false consensus"),
        define_effect("second_order", BELIEF, FABRICATIONS, "fabrications"),
        define_effect("first_order", BELIEF, FABRICATIONS, "fabrications"),
        define_interaction("both", ("first_order", "second_order"), BELIEF),
    ],
    "together": [
        define_interaction("first_pair", ("nudge", "inoculation"), BELIEF),
        define_interaction("first_pair", ("nudge", "inoculation"), POSTS),
        define_interaction("second_pair", ("second_order_nudge", "second_order_inoculation"), BELIEF),
    ],
    "timing": [
        define_point_difference("`inoculation`, step 40 minus step 1", AT[40], AT[1], BELIEF, "inoculation"),
        define_point_difference("`inoculation`, step 40 minus step 90", AT[40], AT[90], BELIEF, "inoculation"),
        define_arm_difference("second_order", "control", BELIEF, AT[1], "step 1"),
    ],
    "boosters": [
        define_arm_difference("every_30", "once", BELIEF),
        define_arm_difference("every_15", "every_30", BELIEF),
        define_arm_difference("once", "control", BELIEF),
    ],
    "herd": [
        Finding(
            f"`{arm}` at coverage 0.9, minus 1.8 times that at 0.5",
            BELIEF,
            [Term(1, arm, COVERAGE[0.9]), Term(-1.8, arm, COVERAGE[0.5]), Term(0.8, "control", COVERAGE[0.5])],
        )
        for arm in ("inoculation", "second_order")
    ],
    "targets": [
        define_point_difference(
            f"`inoculation`, `{target}` minus `random`", {"arms.*.0.target": target}, {}, measure, "inoculation"
        )
        for target, measure in (("undecided", BELIEF), ("extreme", BELIEF), ("hubs", POSTS))
    ],
    "ignorance": [
        define_effect("poll", SPEECH),
        define_effect("reassurance", SPEECH),
        define_effect("poll", BELIEF),
    ],
    "backfire": select_sceptics(
        [
            define_effect("poll", SPEECH),
            define_effect("poll", SPEECH, MIXED, "homophily 0.5"),
            define_variation("poll", SPEECH, SEGREGATED, "homophily 0.95"),
        ]
    ),
    "topology": [
        define_point_difference(f"`{kind}` minus `blocks`", {"network.kind": kind}, {})
        for kind in ("small_world", "scale_free")
    ],
    "homophily": [
        define_point_difference("homophily 0.8 minus 0.5", {}, MIXED, measure) for measure in ("polarization", "brier")
    ],
    "rewiring": [
        define_point_difference("`random` minus no rewiring", REWIRING["random"], {}),
        define_point_difference("`like_minded` minus `random`", REWIRING["like_minded"], REWIRING["random"]),
    ],
    "causes": [
        define_point_difference("myside bias alone", NO_IDENTITY | NO_CONFORMITY, NO_CAUSE),
        define_point_difference("identity alone", NO_BIAS | NO_CONFORMITY, NO_CAUSE),
        define_point_difference("conformity alone", NO_BIAS | NO_IDENTITY, NO_CAUSE),
        define_point_difference(
            "conformity alone, homophily 0.95", NO_BIAS | NO_IDENTITY | SEGREGATED, NO_CAUSE | SEGREGATED, method="none"
        ),
    ],
    "forgetting": [
        define_point_difference("myside bias, with no information", NO_INFORMATION, NO_INFORMATION | NO_BIAS),
        define_point_difference("`forgetting` 0.4 minus 0.1", {"agents.forgetting": 0.4}, {}, method="none"),
    ],
    "regimes": [
        define_effect(arm, BELIEF)
        for arm in ("inoculation", "second_order", "nudge", "second_order_nudge", "incentive", "reassurance")
    ],
    "models": [
        define_effect("second_order", BELIEF, {"rules.belief": "degroot"}, "DeGroot"),
        define_effect("inoculation", BELIEF, {"rules.belief": "degroot"}, "DeGroot"),
        *(
            define_variation("second_order", BELIEF, {"rules.belief": model} | FABRICATIONS, note)
            for model, note in (
                ("degroot", "DeGroot, no false consensus"),
                ("biased_assimilation", "biased assimilation, no false consensus"),
            )
        ),
    ],
    "prediction": select_sceptics(
        [
            define_arm_difference("second_order", "inoculation", SPEECH, PREDICTED_POINT),
            define_arm_difference("affirmation", "inoculation", SPEECH, PREDICTED_POINT),
            define_arm_difference("facts", "second_order", SPEECH, PREDICTED_POINT),
            define_arm_difference(
                "second_order",
                "inoculation",
                SPEECH,
                PREDICTED_POINT | {"groups.sceptics.prior.mean": 0.6},
                "their mean prior 0.6",
                method="none",
            ),
            define_variation(
                "facts", SPEECH, PREDICTED_POINT | {"arms.facts.0.message_strength": 0.025}, "strength 0.025"
            ),
        ]
    ),
    "gateway": [
        define_effect("facts", BELIEF, group="sceptics", claim="climate"),
        define_effect("consensus", BELIEF, group="sceptics", claim="climate"),
        define_effect("facts", "group_gap", claim="climate"),
        define_effect("facts", BELIEF, group="sceptics", claim="science"),
    ],
    "alignment": [
        define_point_difference(label, point, against, "issue_alignment", claim="first", method=method)
        for label, point, against, method in (
            ("identity 2 minus 0, homophily 0.95", STRONG_IDENTITY | SEGREGATED, NO_IDENTITY | SEGREGATED, "contrast"),
            ("identity 2 minus 0, homophily 0.5", STRONG_IDENTITY | MIXED, NO_IDENTITY | MIXED, "none"),
            ("partisan minus equal priors", PARTISAN_PRIORS, {}, "contrast"),
        )
    ],
    "feeds": [
        define_effect("engagement", "polarization"),
        *(define_effect(arm, "brier") for arm in ("engagement", "chronological", "popular", "bridging", "diverse")),
        define_effect("diverse", "falsification"),
    ],
    "platform": [
        *(define_effect(arm, measure) for measure in ("brier", BELIEF) for arm in ("platform", "psychological")),
        *(define_effect(arm, POSTS) for arm in ("chronological", "friction")),
        define_variation("platform", BELIEF, {"world.false_strength": 1.5}, "`false_strength` 1.5"),
        *(
            define_variation(arm, BELIEF, {"feed.ranking": "random"}, "`random` feed in control")
            for arm in ("platform", "psychological")
        ),
    ],
    "budget": [
        define_arm_difference("targeted", "inoculation", POSTS),
        define_arm_difference("mix", "targeted", POSTS),
        *(define_arm_difference(arm, "control", POSTS) for arm in ("mix", "inoculation")),
        define_arm_difference("mix", "control", BELIEF),
    ],
}
# `<!-- table: KEY -->` and `<!-- end -->` enclose each one's text.
TABLES: dict[str, Callable[[], str]] = {key: partial(format_findings, key) for key in FINDINGS} | {
    "conspiracy models": format_conspiracy_models,
    "models all": format_models,
    "herd spillover": format_spillover,
    "regimes best": format_best_arms,
    "overview": format_overview,
}
FIGURES: dict[str, Callable[[Any], Any]] = {
    "nudges": plot.sweep_lines,
    "inoculations": plot.sweep_lines,
    "together": partial(plot.effects, measures=[BELIEF, SPEECH, POSTS], groups="all"),
    "timing": plot.sweep_lines,
    "boosters": partial(plot.effect_over_time, measures=["private_support", "false_posts"], groups="all"),
    "herd": plot.sweep_lines,
    "targets": plot.sweep_lines,
    "ignorance": partial(plot.beliefs, groups="all"),
    "backfire": plot.heat_map,
    "topology": partial(plot.sweep_lines, keys="network.kind"),
    "homophily": plot.sweep_lines,
    "rewiring": plot.sweep_lines,
    "causes": plot.sweep_lines,
    "forgetting": plot.sweep_lines,
    "regimes": plot.best_arm,
    "models": plot.sweep_lines,
    "prediction": partial(plot.heat_map, arms=["inoculation", "second_order", "affirmation"]),
    "gateway": partial(plot.effect_over_time, measures="mean_credence", groups=["believers", "sceptics"]),
    "alignment": plot.sweep_lines,
    "feeds": plot.sweep_lines,
    "platform": partial(plot.effects, measures=[BELIEF, POSTS, "brier", "polarization"], groups="all"),
    "budget": partial(plot.effects, measures=[BELIEF, POSTS, "brier"], groups="all"),
}


def find_table(page_text: str, key: str) -> slice:
    """The span of the generated text that follows `<!-- table: KEY -->` in `page_text`."""
    (match,) = re.finditer(rf"<!-- table: {key} -->\n\n(.*?)\n<!-- end -->", page_text, re.DOTALL)
    return slice(*match.span(1))


def write_table(key: str) -> None:
    table_text = TABLES[key]()
    page_text = PAGE.read_text(encoding="utf-8")
    span = find_table(page_text, key)
    PAGE.write_text(page_text[: span.start] + table_text + page_text[span.stop :], encoding="utf-8")


def save_palette_png(figure: Figure, path: Path, dpi: int = 130) -> None:
    """Save `figure` with a 255-colour palette, to keep the repository small."""
    buffer = BytesIO()
    figure.savefig(buffer, dpi=dpi)
    path.parent.mkdir(parents=True, exist_ok=True)
    # With kmeans=0, large grey areas are quantized to a tinted colour.
    Image.open(buffer).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


def update_page(names: Sequence[str]) -> None:
    """The overview needs every study, so it is rewritten only if `names` has "overview"."""
    for key in TABLES:
        if key.split()[0] in names:
            write_table(key)
        if key in names and key in FIGURES:
            save_palette_png(FIGURES[key](run_study(key)), IMAGE_DIRECTORY / "studies" / f"{key}.png")


if __name__ == "__main__":
    update_page(sys.argv[1:] or list(TABLES))
