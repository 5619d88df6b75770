"""What agents believe and say at one step: as arrays, and as a histogram."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from numpy.typing import NDArray

from abm.measures import Values
from abm.measures.snapshot import Snapshot
from abm.plot.layout.colours import CREDENCE, FALSIFIER
from abm.plot.layout.style import use_style

type Flags = NDArray[np.bool_]
type HasOpinions = Opinions | Snapshot

BIN_COUNT = 20
BIN_EDGES = np.linspace(0, 1, BIN_COUNT + 1)
BIN_COLUMNS = {"credence_from": BIN_EDGES[:-1].round(6), "credence_to": BIN_EDGES[1:].round(6)}


@dataclass(frozen=True, eq=False)
class Opinions:
    """By the network's rows. An agent whose credence is NaN was not recorded."""

    credence: NDArray[np.float64]
    report: Flags
    silent: Flags
    committed: Flags


def build_opinions(table: pd.DataFrame, rows: NDArray[np.integer], size: int) -> Opinions:
    """From a part of `agents` or `snapshots`, placed at the given `rows` of a network of `size` agents."""
    credence, flags = np.full(size, np.nan), np.zeros((3, size), dtype=bool)
    credence[rows] = table["credence"]
    for flag, name in zip(flags, ("report", "silent", "committed"), strict=True):
        flag[rows] = table.get(name, False)
    return Opinions(credence, *flags)


def find_falsifiers(opinions: HasOpinions) -> Flags:
    """A credence of exactly one half contradicts neither report, and silence contradicts nothing."""
    contradicts = np.where(opinions.report, opinions.credence < 0.5, opinions.credence > 0.5)
    return contradicts & ~opinions.silent & ~opinions.committed


def find_bins(credence: Values) -> NDArray[np.intp]:
    return np.minimum((credence * BIN_COUNT).astype(np.intp), BIN_COUNT - 1)


def compute_bin_shares(opinions: HasOpinions) -> tuple[Values, Values]:
    """The share of the uncommitted agents in each bin, and the share who are there and are falsifiers."""
    counted = ~np.isnan(opinions.credence) & ~opinions.committed
    bins, total = find_bins(opinions.credence[counted]), max(int(counted.sum()), 1)
    falsifiers = find_falsifiers(opinions)[counted]
    return np.bincount(bins, minlength=BIN_COUNT) / total, np.bincount(bins, falsifiers, BIN_COUNT) / total


class HistogramView:
    """Bars of credence with the falsifiers hatched, which can be given new opinions many times a second.

    The scale starts at `top` and only grows, so that the bars are stable between frames.
    """

    @use_style()
    def __init__(self, axes: Axes, top: float = 0.25, colour_map: Colormap = CREDENCE) -> None:
        self.axes, bin_centres, zeros = axes, (BIN_EDGES[1:] + BIN_EDGES[:-1]) / 2, np.zeros(BIN_COUNT)
        self.bars = axes.bar(bin_centres, zeros, 0.92 / BIN_COUNT, color=colour_map(bin_centres))
        self.falsifiers = axes.stairs(
            zeros, BIN_EDGES, fill=True, facecolor="white", edgecolor=FALSIFIER, hatch="//////"
        )
        self.falsifiers.set(linewidth=0.6, zorder=2)
        axes.set(xlim=(0, 1), ylim=(0, top), xlabel="Private credence in H", ylabel="Share of agents")

    def show(self, opinions: HasOpinions) -> None:
        shares, falsifiers = compute_bin_shares(opinions)
        for bar, share in zip(self.bars, shares, strict=True):
            bar.set_height(share)
        self.falsifiers.set_data(falsifiers)
        if shares.max() > self.axes.get_ylim()[1]:
            self.axes.set_ylim(0, min(1.2 * shares.max(), 1))
