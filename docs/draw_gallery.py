"""Redraw the gallery in figures.md, and the README's figure."""

from collections.abc import Iterator

import matplotlib as mpl
import pandas as pd
from draw_studies import IMAGE_DIRECTORY, save_palette_png
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import abm
from abm import plot
from abm.plot.layout.style import use_style
from abm.studies.run.results import Results

GROUP = "sceptics"
ARM_LABELS = {"nudge": "Accuracy nudge", "inoculation": "Inoculation", "second_order": "Second-order inoculation"}
BELIEVE, SAY = "private_support", "public_support"


def draw_readme_figure(results: Results) -> Figure:
    """For a screen: a larger font size than the journal style's, and direct labels instead of a legend."""
    scenario = results.scenario
    with use_style(), mpl.rc_context({"axes.titlesize": 9, "font.size": 8, "axes.labelsize": 8, "axes.titlepad": 7}):
        figure = Figure(figsize=(7.6, 2.9), layout="constrained")
        control_axes, treated_axes, effect_axes = figure.subplots(1, 3, width_ratios=[1, 1, 1.05])
        _draw_support_curves(control_axes, results, "control")
        _draw_support_curves(treated_axes, results, "second_order")
        _draw_effect_bars(effect_axes, results)
        control_axes.set(title="No intervention", ylabel="Sceptics who back a true claim")
        treated_axes.set(title=ARM_LABELS["second_order"], yticklabels=[])
        effect_axes.set(title="Effect on what they say", xlabel="Percentage points, during campaign")
        note = f"Means of {scenario.replicates} simulated runs of {scenario.network.size:,} agents."
        figure.supxlabel(
            f"{note} Bands along the lines, whiskers and brackets are 95% intervals.", color="0.3", fontsize=8
        )
        for axes in figure.axes:
            axes.tick_params(labelsize=8)
    return figure


def _draw_support_curves(axes: Axes, results: Results, arm: str) -> None:
    scenario, (campaign,) = results.scenario, results.scenario.campaigns
    curves = plot.numbers(plot.beliefs(results, arms=arm, groups=GROUP))
    believe, say = (curves[curves["measure"] == measure].set_index("step") for measure in (BELIEVE, SAY))
    colour, middle = plot.arm_style(scenario, arm)["color"], (campaign.start + campaign.end) // 2
    axes.axvspan(campaign.start, campaign.end, color="0.94", linewidth=0)
    axes.text(middle, 0.02, "campaign", ha="center", va="bottom", color="0.3")
    axes.fill_between(say.index, believe["mean"], say["mean"], color=colour, alpha=0.22, linewidth=0)
    for curve, line_style in ((believe, "-"), (say, "--")):
        axes.plot(curve["mean"], color=colour, linestyle=line_style, linewidth=1.2)
        axes.fill_between(curve.index, curve["ci_low"], curve["ci_high"], color=colour, alpha=0.45, linewidth=0)
    # Both curves fall, so there is room above one to the right, and below the other to the left.
    believe_step, say_step, text_style = campaign.start + 17, middle - 2, {"color": colour, "fontweight": "bold"}
    axes.text(believe_step, believe["mean"][believe_step] + 0.02, "believe it", ha="left", va="bottom", **text_style)
    axes.text(say_step, say["mean"][say_step] - 0.04, "say it", ha="right", va="top", **text_style)
    axes.set(xlim=(0, scenario.steps), ylim=(0, 1), xticks=range(0, scenario.steps + 1, 50), xlabel="Step")
    axes.yaxis.set_major_formatter("{x:.0%}")


def _draw_effect_bars(axes: Axes, results: Results) -> None:
    table = results.effects.query("group == @GROUP and measure == @SAY").set_index("arm")
    for row, (arm, name) in enumerate(ARM_LABELS.items()):
        effect, low, high = 100 * table.loc[arm, ["effect", "ci_low", "ci_high"]].astype(float)
        colour, numbers = plot.arm_style(results.scenario, arm)["color"], f"{effect:+.1f} ({low:+.1f} to {high:+.1f})"
        axes.barh(row, effect, 0.26, xerr=[[effect - low], [high - effect]], color=colour, error_kw={"lw": 1})
        axes.text(0.7, row - 0.42, name, fontweight="bold")
        axes.text(0.7, row - 0.2, numbers.replace("-", "\N{MINUS SIGN}"))
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set(yticks=[], ylim=(len(ARM_LABELS) - 0.7, -0.7), xlim=(-2, 21))
    axes.spines["left"].set_visible(False)


def draw_gallery(results: Results) -> Iterator[tuple[str, Figure]]:
    support_measures = [BELIEVE, SAY]
    yield "trajectories", plot.trajectories(results, measures=support_measures)
    yield "effects", plot.effects(results, measures=[*support_measures, "polarization", "falsification"])
    yield "effect_over_time", plot.effect_over_time(results, measures=support_measures, groups=GROUP)
    yield "group_trajectories", plot.group_trajectories(results, measures=SAY)
    yield "beliefs", plot.beliefs(results, groups=GROUP)
    yield "outcomes", plot.outcomes(results, groups=GROUP)
    yield "network", plot.network(results, step=100)
    yield "cascade_sizes", plot.cascade_sizes(results)
    yield "panels", _draw_panels(results)
    claims = {"vaccines": {"links": {"climate": 0.5}}, "climate": {}}
    linked_scenario = abm.load_scenario("baseline", {"claims": claims, "replicates": 1})
    yield "joint_distribution", plot.joint_distribution(abm.run(linked_scenario))
    yield "distribution", plot.distribution(abm.run("baseline"), groups=["all", "believers", "sceptics"])

    grid = {"agents.conformity_utility": [0, 1, 2, 4, 6], "network.homophily": [0.5, 0.7, 0.9]}
    sweep = abm.sweep(abm.load_scenario("conspiracy", {"replicates": 10}), grid)
    yield "sweep_lines", plot.sweep_lines(sweep, measures=SAY)
    yield "heat_map", plot.heat_map(sweep, measure=SAY)
    yield "best_arm", plot.best_arm(sweep)

    robustness = abm.analyze_robustness("conspiracy")
    yield "robustness", plot.robustness(robustness)
    yield "robustness_drivers", plot.robustness_drivers(robustness)

    small_scenario = abm.load_scenario("baseline", {"network.size": 500, "replicates": 2, "steps": 30})
    ranges = {"agents.forgetting": (0.02, 0.4), "world.evidence": (0.02, 0.6)}
    sensitivity_ranges = ranges | {"agents.myside.mean": (0.02, 0.3), "network.homophily": (0.5, 0.95)}
    yield (
        "sensitivity",
        plot.sensitivity(
            abm.sensitivity(small_scenario, sensitivity_ranges, samples=256, measures=["polarization", SAY])
        ),
    )
    fit = abm.calibrate(small_scenario, _build_synthetic_targets(), ranges, trials=80)
    yield "calibration", plot.calibration(fit)
    yield "calibration_ranges", plot.calibration_ranges(fit)
    yield from _draw_optimization_figures()
    yield from _draw_power_figures()


def _draw_optimization_figures() -> Iterator[tuple[str, Figure]]:
    overrides = {"network.size": 500, "optimization.budget": 150, "optimization.maximize": SAY, "arms": {}}
    results = abm.optimize_interventions(abm.load_scenario("budget", overrides))
    yield "budget_curve", plot.budget_curve(results)
    yield "finalist_plans", plot.finalist_plans(results)
    yield "pareto_front", plot.pareto_front(results)


def _draw_power_figures() -> Iterator[tuple[str, Figure]]:
    design = {"sample_sizes": [100, 250, 500, 1000], "assignments": ["individual", "cluster"], "groups": GROUP}
    results = abm.estimate_power("conspiracy", arm="second_order", measure=SAY, step=60, experiments=300, **design)
    yield "power_curve", plot.power_curve(results)
    yield "spillover_bias", plot.spillover_bias(results)


def _draw_panels(results: Results) -> Figure:
    figure, panels = plot.create_panels("abc", note=False)
    shared = {"groups": GROUP, "colours": {"second_order": "crimson"}}
    plot.trajectories(results, panels["a"], measures=BELIEVE, **shared)
    plot.effect_over_time(results, panels["b"], measures=SAY, **shared)
    plot.effects(results, panels["c"], measures=SAY, **shared)
    return figure


def _build_synthetic_targets() -> pd.DataFrame:
    rows = [
        (5, "believers", BELIEVE, 0.82),
        (5, "sceptics", BELIEVE, 0.37),
        (15, "sceptics", BELIEVE, 0.44),
        (15, "sceptics", "polarization", 0.31),
        (30, "believers", "polarization", 0.10),
        (30, "sceptics", "polarization", 0.36),
    ]
    return pd.DataFrame(rows, columns=["step", "group", "measure", "value"]).assign(standard_error=0.015)


if __name__ == "__main__":
    conspiracy = abm.run(abm.load_scenario("conspiracy", {"record.cascades": True}))
    save_palette_png(draw_readme_figure(conspiracy), IMAGE_DIRECTORY / "readme.png", dpi=220)
    for name, gallery_figure in draw_gallery(conspiracy):
        save_palette_png(gallery_figure, IMAGE_DIRECTORY / f"{name}.png")
    small_results = abm.run(abm.load_scenario("conspiracy", {"network.size": 300, "replicates": 1}))
    plot.save(plot.animation(small_results), IMAGE_DIRECTORY / "animation.gif", overwrite=True)
