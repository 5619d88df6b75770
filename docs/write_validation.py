"""Writes the tables and the figure of validation.md from the experiments' data, which the project does not include.

usage: python docs/write_validation.py DATA_DIRECTORY
"""

import argparse
import re
from functools import partial
from math import hypot, log
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats

import abm
from abm import cognition
from abm.estimation import reporting
from abm.estimation.fitting import Interval, Model, Parameter, estimate_mean, fit_model
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.options import FigureSetup
from abm.plot.layout.style import use_style
from abm.scenario import Traits
from abm.scenario.schema.influences import KINDS

PAGE = Path(__file__).with_name("validation.md")
FIGURE = PAGE.with_name("images") / "validation.png"
DEFAULTS = Traits()


class Prediction(NamedTuple):
    outcome: str
    experiments: str
    observed: Interval
    fitted: list[float]
    """At the estimate from the partner experiment, and at the two ends of its interval."""
    default: float


def read_experiment(directory, name):
    return pd.read_csv(directory / f"{name}.csv").rename(columns={"pid": "participant"})


def estimate_screening(data, scale):
    return abm.estimate_intervention(data, scale=scale).fits["screening"].intervals


def estimate_nudges(directory):
    def estimate_gain(data):
        data = data.rename(columns={"nudge": "treated", "share": "response"})
        return estimate_screening(data, (1, 6))["discernment_gain"]

    gains = {name: estimate_gain(read_experiment(directory, name)) for name in ("pennycook2020", "roozenbeek2021")}
    # Its six experiments differ in their share treated, so they are fitted apart.
    parts = (estimate_gain(rows) for _, rows in read_experiment(directory, "lin2023").groupby("study"))
    return gains | {"lin2023": pool_estimates(parts)}


def pool_estimates(intervals):
    """The mean weighted by precision."""
    parts = pd.DataFrame(list(intervals))
    weights = parts["standard_error"] ** -2
    return build_interval(np.average(parts["estimate"], weights=weights), weights.sum() ** -0.5)


def build_interval(estimate, error):
    return Interval(estimate, estimate - 1.96 * error, estimate + 1.96 * error, error)


def estimate_inoculations(directory):
    data = read_experiment(directory, "inoculation").query("condition != 'infographic'")
    data = data.pivot(index=["study", "participant", "condition", "item"], columns="phase", values="share")
    data = data.reset_index().rename(columns={"pre": "baseline", "post": "response"})
    data = data.assign(treated=data["condition"] == "inoculation", item_true=0)
    return {
        study: estimate_screening(rows.dropna(axis="columns", how="all"), (1, 7))["discernment_gain"]
        for study, rows in data.groupby("study")
    }


def estimate_tips(directory):
    data = read_experiment(directory, "guess2020_us").dropna()
    return estimate_screening(data.assign(treated=data["tips"], response=data["accuracy"] >= 3), (0, 1))


def fit_column(data, column, predict, *names):
    model = Model(lambda **values: np.asarray(predict(**values)), dict.fromkeys(names, Parameter(0.1)))
    return fit_model(model, data[column].to_numpy(float), pd.factorize(data["participant"])[0]).intervals


def estimate_gap_cuts(directory):
    """The relative cut in the party gap under payment, in Bullock et al. and in Prior et al."""
    first = read_experiment(directory, "bullock2015").query("item <= 8")
    second = read_experiment(directory, "prior2015").query("condition != 'appeal' and bush_cue == 0")

    def predict_answer(level, shift, gap, cut):
        return level + shift * first["paid"] + gap * first["democrat"] * (1 - cut * first["paid"])

    def predict_congenial(gap, cut):
        return gap * (1 - cut * (second["condition"] == "paid"))

    return (
        fit_column(first, "answer", predict_answer, "level", "shift", "gap", "cut")["cut"],
        fit_column(second, "congenial", predict_congenial, "gap", "cut")["cut"],
    )


def estimate_poll_weight(directory):
    data = read_experiment(directory, "bursztyn2020").dropna(subset="followup_guess_of_30")

    def predict_guess(norm, weight):
        return norm + weight * data["treated"] * (data["session_support_of_30"].mean() - norm)

    return fit_column(data, "followup_guess_of_30", predict_guess, "norm", "weight")["weight"]


def estimate_priors(data):
    """The mean prior in statements that favour one's party and in the others, and the concentration about those."""
    priors, clusters = data["prior"] / 100, data["participant"].to_numpy()
    is_congenial = data["party"] == data["item_favours"]
    means = priors.groupby(is_congenial).transform("mean")
    variance = estimate_mean(((priors - means) ** 2).to_numpy(), clusters)
    ratio = (means * (1 - means)).mean() / variance.estimate
    return (
        *(estimate_mean(priors[rows].to_numpy(), clusters[rows]) for rows in (is_congenial, ~is_congenial)),
        build_interval(ratio - 1, ratio * variance.standard_error / variance.estimate),
    )


def read_conformity(directory):
    """H is the first answer, so a report of 0 is a switch. In the groups, a trial stands for a participant."""
    pilot, groups = (read_experiment(directory, f"becker2022_{name}") for name in ("pilot", "groups"))
    first = groups.groupby("trial")["correct1"]
    others_correct = (first.transform("sum") - groups["correct1"]) / (first.transform("count") - 1)
    agreeing = others_correct.where(groups["correct1"] == 1, 1 - others_correct)
    return [
        data.assign(initial_report=1, report=1 - abs(data["correct1"] - data["correct2"])).dropna(subset="report")
        for data in (
            pilot.assign(peer_share=pilot["share_agreeing"]),
            groups.assign(participant=groups["trial"], peer_share=agreeing),
        )
    ]


def simulate_screening_cut(discernment_gain, agent_count=200_000):
    """Run the engine for one step, in which each agent reads a fabrication and posts it if it accepts it."""
    traits = {"prior": 0.01, "media_share": 1, "false_share": 1, "conformity_utility": 0}
    intervention = {"kind": "custom", "at": 1, "discernment_gain": discernment_gain}
    if discernment_gain <= 0:  # no lever is negative
        return 0.0
    scenario = abm.Scenario(
        steps=1, replicates=2, network={"kind": "blocks", "size": agent_count}, agents=traits, arms={"x": intervention}
    )
    row = abm.run(scenario, jobs=1).effects.query("group == 'all' and measure == 'false_posts'").iloc[0]
    return -row["effect"] / row["control"]


def simulate_gap_cut(accuracy_gain):
    """Motivated reasoners of two parties answer in private, with the default priors and identity utility."""
    shape = DEFAULTS.prior.concentration / 2
    priors = cognition.to_log_odds(stats.beta(shape, shape).ppf(np.arange(0.5, 1000) / 1000))
    anchors = (
        cognition.anchor(cognition.MOTIVATED, priors, accuracy, DEFAULTS.identity_utility, 0)
        for accuracy in (1 + accuracy_gain, 1)
    )
    paid, unpaid = (2 * cognition.to_credence(each).mean() - 1 for each in anchors)
    return 1 - paid / unpaid


def solve_accuracy_gain(cut):
    return optimize.brentq(lambda gain: simulate_gap_cut(gain) - cut, -0.9, 1000)


def simulate_switching(data, conformity_utility):
    columns = {name: data[name].to_numpy(float) for name in ("peer_share", "initial_report")}
    return 1 - reporting.build_models(columns)["if_true"].predict(conformity_utility=conformity_utility).mean()


def compute_results(directory):
    """The rule comparison, the estimates by setting and experiment, and the predictions."""
    tappin = read_experiment(directory, "tappin2020")
    updating = abm.estimate_updating(tappin.assign(strength=tappin["signal"] * log(2)), scale=(0, 100))
    nudges, inoculations, tips = estimate_nudges(directory), estimate_inoculations(directory), estimate_tips(directory)
    (bullock, prior), (pilot, groups) = estimate_gap_cuts(directory), read_conformity(directory)
    pilot_conformity, group_conformity = (
        abm.estimate_reporting(each).fits["if_true"].intervals["conformity_utility"] for each in (pilot, groups)
    )
    accuracy_gain = [solve_accuracy_gain(cut) for cut in bullock[:3]]
    congenial, uncongenial, concentration = estimate_priors(tappin)
    estimates = [
        *((f"agents.{name}", "Tappin", each) for name, each in updating.fits["symmetric"].intervals.items()),
        ("agents.prior", "Tappin, statements that favour one's party", congenial),
        ("agents.prior", "Tappin, the other statements", uncongenial),
        ("agents.prior.concentration", "Tappin", concentration),
        *((f"agents.{name}", "Guess, control", tips[name]) for name in ("discernment", "false_alarm")),
        ("agents.conformity_utility", "Becker, pilot", pilot_conformity),
        ("agents.conformity_utility", "Becker, groups", group_conformity),
        *(("accuracy_nudge.discernment_gain", name[:-4].title(), each) for name, each in nudges.items()),
        ("accuracy_nudge.discernment_gain", "the three pooled", pool_estimates(nudges.values())),
        *(
            ("inoculation.discernment_gain", name.replace("_", " ").title(), each)
            for name, each in inoculations.items()
        ),
        ("inoculation.discernment_gain", "the three pooled", pool_estimates(inoculations.values())),
        *((f"inoculation.{name}", "Guess, tips", tips[name]) for name in ("discernment_gain", "false_alarm_gain")),
        ("accuracy_incentive.accuracy_gain", "Bullock", accuracy_gain),
        ("norm_correction.norm_weight", "Bursztyn, times the dose left", estimate_poll_weight(directory)),
    ]

    def predict(outcome, experiments, observed, simulate, fitted, default):
        return Prediction(outcome, experiments, observed, [simulate(each) for each in fitted[:3]], simulate(default))

    def predict_cut(kind, experiments, partner, observed):
        outcome, default = f"{kind}: cut in sharing false items", KINDS[kind]["discernment_gain"]
        return predict(outcome, experiments, observed, simulate_screening_cut, partner, default)

    def predict_switching(label, rows):
        observed = estimate_mean(1 - rows["report"].to_numpy(), rows["participant"].to_numpy())
        outcome, simulate = f"conformity: share of {label} who switch", partial(simulate_switching, rows)
        return predict(
            outcome, "Becker, pilot → groups", observed, simulate, pilot_conformity, DEFAULTS.conformity_utility
        )

    replication, partner = nudges["roozenbeek2021"], inoculations["harmony_square"]
    outcome, default_gain = "accuracy_incentive: cut in the party gap", KINDS["accuracy_incentive"]["accuracy_gain"]
    predictions = [
        predict_cut("accuracy_nudge", "Pennycook → Roozenbeek", nudges["pennycook2020"], replication),
        predict_cut("accuracy_nudge", "Lin → Roozenbeek", nudges["lin2023"], replication),
        predict_cut("inoculation", "Harmony Square → Go Viral", partner, inoculations["go_viral"]),
        predict_cut("inoculation", "Harmony Square → Emotion Video", partner, inoculations["emotion_video"]),
        predict(outcome, "Bullock → Prior", prior, simulate_gap_cut, accuracy_gain, default_gain),
        predict_switching("a minority", groups[groups["peer_share"] < 0.5]),
        predict_switching("a majority", groups[groups["peer_share"] >= 0.5]),
    ]
    return updating, estimates, predictions


def is_miss(observed, value, low, high):
    """Whether the 95% interval of the difference excludes 0, combining the two intervals' facing halves."""
    if value > observed.estimate:
        return value - observed.estimate > hypot(value - low, observed.ci_high - observed.estimate)
    return observed.estimate - value > hypot(high - value, observed.estimate - observed.ci_low)


def format_interval(values, decimals=2):
    return "{:z.{d}f} ({:z.{d}f} to {:z.{d}f})".format(*values[:3], d=decimals)


def build_tables(updating, estimates, predictions):
    def format_prediction(observed, value, *ends):
        text = format_interval((value, *ends)) if ends else f"{value:.2f}"
        return text + " **miss**" * bool(is_miss(observed, value, *(ends or (value, value))))

    rules = [("rule", "estimates", "error", "minus Bayes")]
    for rule, rmse, *difference in updating.comparison.itertuples(index=False):
        fitted = "; ".join(f"`{name}` {format_interval(each)}" for name, each in updating.fits[rule].intervals.items())
        rules.append((f"`{rule}`", fitted, f"{rmse:.2f}", format_interval(difference, 3) if fitted else ""))
    tests = [("outcome", "fitted on → tested on", "observed", "fitted", "defaults", "no effect")]
    for outcome, experiments, observed, fitted, default in predictions:
        cells = (format_prediction(observed, *each) for each in (fitted, [default], [0]))
        tests.append((outcome, experiments, format_interval(observed), *cells))
    values = [(f"`{key}`", experiment, format_interval(each, 3)) for key, experiment, each in estimates]
    return {"rules": rules, "predictions": tests, "estimates": [("setting", "experiment", "estimate"), *values]}


@use_style()
def draw_predictions(predictions):
    grid = FigureGrid(FigureSetup(), height=0.42 * len(predictions), margin=2.4)
    axes, depths, legend = grid.axes[0], np.arange(len(predictions)), []
    series = {
        "Observed": ([each.observed[:3] for each in predictions], "black", "o"),
        "Fitted on the partner experiment": ([each.fitted for each in predictions], "#0072B2", "s"),
        "Defaults": ([[each.default] * 3 for each in predictions], "#E69F00", "^"),
    }
    for index, (label, (rows, colour, marker)) in enumerate(series.items()):
        (values, low, high), positions = np.transpose(rows), depths + 0.22 * (index - 1)
        axes.hlines(positions, low, high, color=colour)
        legend.append((axes.plot(values, positions, marker, color=colour)[0], label))
    legend.append((axes.axvline(0, color="0.5", linestyle=":", zorder=0), "No effect"))
    axes.set_yticks(depths, [f"{each.outcome}\n{each.experiments}" for each in predictions])
    axes.set_ylim(len(predictions) - 0.5, -0.5)
    grid.set_xlabel(axes, "Relative cut, or share who switch")
    note = "Lines are 95% intervals, clustered by participant, or by trial in groups. A lever cannot be below 0."
    return grid.finish_figure(pd.DataFrame(predictions), legend, note)


def write_page(directory):
    updating, estimates, predictions = compute_results(directory)
    page = PAGE.read_text(encoding="utf-8")
    for name, (header, *rows) in build_tables(updating, estimates, predictions).items():
        table = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
        page = re.sub(rf"(<!-- table: {name} -->\n)(\|.*\n)*", rf"\g<1>{table}", page)
    PAGE.write_text(page, encoding="utf-8")
    draw_predictions(predictions).savefig(FIGURE, dpi=150)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("directory", type=Path, help="holds the files that validation.md lists")
    write_page(parser.parse_args().directory)
