"""The papers' figures, redrawn from the public functions. A value that a caption does not give is our choice."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from abm import cognition
from abm.cognition.maths import Real
from abm.plot.layout.colours import get_marker, get_series_style
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.options import Ax, FigureSetup
from abm.plot.layout.style import Width, use_style

MYSIDE, DECISION = "After Baccini & Hartmann 2022", "After Priniski, Solanki & Horne 2022"
GAMMA, PRIME = "\N{GREEK SMALL LETTER GAMMA}", "\N{PRIME}"
PRIOR, PERCEIVED, FOR_H = "Prior credence b", f"Perceived likelihood ratio x{PRIME}", "Facts for H, out of 5"
CREDENCES, FACTS = np.arange(401) / 400, np.arange(6)
DRAWS = 4000


class _CurvePanel:
    """One panel of labelled lines, which records their data."""

    def __init__(self, ax: Ax, width: Width, xlabel: str, ylabel: str) -> None:
        self.sheet = FigureGrid(FigureSetup(ax, width=width), height=1.9)
        self.axes = self.sheet.axes[0]
        self.sheet.set_xlabel(self.axes, xlabel)
        self.sheet.set_ylabel(self.axes, ylabel)
        self.legend: list[Any] = []
        self.tables: list[pd.DataFrame] = []

    def add_curve(self, label: str, x: Real, y: Real, *, marked: bool = False, bars: Real = None) -> None:
        style = get_series_style(index := len(self.legend))
        shifted_x = x if bars is None else x + 0.06 * (index - 1)  # so that overlapping bars can be told apart
        (line,) = self.axes.plot(shifted_x, y, marker=get_marker(index) if marked else "", clip_on=False, **style)
        table = pd.DataFrame({"line": label, "x": x, "y": y})
        if bars is not None:
            table["low"], table["high"] = bars
            self.axes.vlines(shifted_x, *bars, color=style["color"], linewidth=0.7)
        self.legend.append((line, label))
        self.tables.append(table)

    def finish_figure(self, note: str, **limits: Any) -> Figure:
        self.axes.set(**limits)
        return self.sheet.finish_figure(pd.concat(self.tables, ignore_index=True), self.legend, note)


@use_style()
def draw_perceived_ratio_by_prior(ax: Ax = None, *, width: Width = "single") -> Figure:
    """Baccini & Hartmann, Fig. 1a."""
    curves = _CurvePanel(ax, width, PRIOR, PERCEIVED)
    for g in (0.1, 0.25, 0.5, 0.9):
        curves.add_curve(
            f"{GAMMA} = {g}", CREDENCES, cognition.perceived_likelihood_ratio(CREDENCES, 0.5, g, "published")
        )
    curves.axes.axhline(0.5, color="0.6", linewidth=0.6, zorder=0)
    note = f"{MYSIDE}, Fig. 1a. Eq. 3 for x = 1/2, which the grey line marks."
    return curves.finish_figure(note, xlim=(0, 1), ylim=(0, 1))


@use_style()
def draw_perceived_ratio_by_ratio(ax: Ax = None, *, width: Width = "single") -> Figure:
    """Baccini & Hartmann, Fig. 1b."""
    curves, x = _CurvePanel(ax, width, "Pure likelihood ratio x", PERCEIVED), np.arange(21) / 10
    for b in (0.1, 0.3, 0.5, 0.7, 0.9):
        curves.add_curve(f"b = {b}", x, cognition.perceived_likelihood_ratio(b, x, 1, "published"))
    note = f"{MYSIDE}, Fig. 1b. Eq. 3 for {GAMMA} = 1. The line for b = 0.5 is x{PRIME} = x."
    return curves.finish_figure(note, xlim=(0, 2), ylim=(0, 4))


@use_style()
def draw_argument_order(ax: Ax = None, *, width: Width = "single") -> Figure:
    """Baccini & Hartmann, Fig. 2."""
    curves, argument_counts = _CurvePanel(ax, width, "Arguments heard", "Credence in B"), np.arange(3)
    for label, ratios in (("Line 1: A₁, then A₂", (0.5, 2)), ("Line 2: A₂, then A₁", (2, 0.5))):
        curves.add_curve(label, argument_counts, cognition.update_sequence(0.5, ratios, 0.5, "published"), marked=True)
    curves.axes.axhline(0.5, color="0.6", linewidth=0.6, zorder=0)
    note = (
        f"{MYSIDE}, Fig. 2. Eq. 4 for the values b = 1/2, {GAMMA} = 1/2, x₁ = 1/2 and x₂ = 2. "
        "Without bias, both orders would end on the grey line."
    )
    return curves.finish_figure(note, xticks=argument_counts, ylim=(0.3, 0.7))


@use_style()
def draw_coherence_by_prior(ax: Ax = None, *, width: Width = "single") -> Figure:
    """Baccini & Hartmann, Fig. 4."""
    curves = _CurvePanel(ax, width, PRIOR, "Probability that the belief coheres")
    p2, q2 = cognition.coherence_likelihoods(CREDENCES, 0.5, "published")
    curves.add_curve("p₂ = P(E | B)", CREDENCES, p2)
    curves.add_curve("q₂ = P(E | not B)", CREDENCES, q2)
    return curves.finish_figure(f"{MYSIDE}, Fig. 4. Eq. 8 for {GAMMA} = 1/2.", xlim=(0, 1), ylim=(0, 1))


@use_style()
def draw_toy_credences(ax: Ax = None, *, width: Width = "single") -> Figure:
    """Priniski, Solanki & Horne, Fig. 3."""
    curves = _CurvePanel(ax, width, FOR_H, "Credence in H")
    for label, utility, reasoner in (
        ("Decision, any U(H)", 3, "decision"),
        ("Motivated, U(H) = 3", 3, "motivated"),
        ("Motivated, U(H) = 9", 9, "motivated"),
    ):
        draws = cognition.toy_experiment(FACTS, 5, utility, 1, reasoner).sample_credences(DRAWS, seed=1)
        curves.add_curve(label, FACTS, draws.mean(axis=0), marked=True, bars=np.quantile(draws, [0.25, 0.75], axis=0))
    note = (
        f"{DECISION}, Fig. 3. Marks are means, and bars the middle half, of {DRAWS:,} credences "
        "sampled from each posterior. U(not H) = 1."
    )
    return curves.finish_figure(note, xticks=FACTS, ylim=(0, 1))


@use_style()
def draw_toy_reports(ax: Ax = None, *, width: Width = "single") -> Figure:
    """Priniski, Solanki & Horne, Fig. 4."""
    curves = _CurvePanel(ax, width, FOR_H, "Probability of reporting H")
    for utility in (1, 2, 3, 9):
        curves.add_curve(
            f"U(H) = {utility}", FACTS, cognition.toy_experiment(FACTS, 5, utility).report_probability, marked=True
        )
    note = (
        f"{DECISION}, Fig. 4. The decision model, with U(not H) = 1 and a credence sampled from its posterior. "
        "The probabilities are exact."
    )
    return curves.finish_figure(note, xticks=FACTS, ylim=(0, 1))


FIGURES = {
    "baccini-hartmann-1a": draw_perceived_ratio_by_prior,
    "baccini-hartmann-1b": draw_perceived_ratio_by_ratio,
    "baccini-hartmann-2": draw_argument_order,
    "baccini-hartmann-4": draw_coherence_by_prior,
    "priniski-solanki-horne-3": draw_toy_credences,
    "priniski-solanki-horne-4": draw_toy_reports,
}
