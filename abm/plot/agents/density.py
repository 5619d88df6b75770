"""The distribution of credence over time."""

from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from abm.measures import Values
from abm.plot.agents.opinions import BIN_COLUMNS, BIN_COUNT, BIN_EDGES, find_bins
from abm.plot.layout.colours import DENSITY
from abm.plot.layout.facets import FacetGrid, count_page_rows, mark_empty
from abm.plot.layout.options import Ax, FigureOptions
from abm.plot.layout.style import use_style
from abm.plot.layout.text import format_group
from abm.plot.run.timeline import set_step_axis
from abm.plot.selection import (
    Names,
    choose_arms,
    choose_groups,
    describe_omitted_groups,
    describe_sample,
    prepare_figure,
    select_replicate,
)
from abm.scenario import WHOLE
from abm.studies.run.results import Results

SHARE_TICKS = (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1)


@use_style()
def distribution(
    results: Results,
    ax: Ax = None,
    *,
    arms: Names = None,
    groups: Names = None,
    replicate: int = 0,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """How credence is spread at each snapshot of one replicate: pooled replicates could fake a split."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario, snapshots = results.scenario, select_replicate(results, "snapshots", replicate)
    arms, arms_note = choose_arms(results, arms, None, groups, ax)
    groups = choose_groups(scenario, groups, ax, count_page_rows(setup.width, len(arms)))
    steps = np.unique(snapshots["step"])
    note = f"Replicate {replicate}. Each column of cells is one snapshot."
    note += describe_sample(results, len(snapshots) // (len(steps) * len(scenario.arm_names)))
    if "committed" in snapshots and snapshots["committed"].any():
        snapshots, note = snapshots[~snapshots["committed"]], f"{note} Committed agents are left out."
    grid = FacetGrid(setup, [(format_group(group), "(credence in H)") for group in groups], arms, "Step", 1.1)
    edges = _compute_step_edges(steps)
    # A power scale keeps the low shares in the middle visible beside the high ones at the ends.
    scale, colour_map, tables = PowerNorm(0.6, 0, 1), setup.choose_colour_map(DENSITY), []

    for group, row in zip(groups, grid.panels, strict=True):
        members = snapshots if group == WHOLE else snapshots[snapshots["group"] == group]
        for arm, axes in zip(arms, row, strict=True):
            shares = _compute_shares_by_step(members[members["arm"] == arm], steps)
            axes.pcolormesh(edges, BIN_EDGES, shares.T, norm=scale, cmap=colour_map, rasterized=True)
            axes.set(yticks=[0, 0.5, 1], ylim=(-0.02, 1.02))
            if np.isnan(shares).all():
                mark_empty(axes)
            bins = {name: np.tile(edge, len(steps)) for name, edge in BIN_COLUMNS.items()}
            cells = {"arm": arm, "group": group, "step": steps.repeat(BIN_COUNT), **bins, "share": shares.ravel()}
            tables.append(pd.DataFrame(cells).dropna())
    table = pd.concat(tables)
    top = scale.vmax = table["share"].max() if len(table) else 1
    set_step_axis(grid, *((steps[0], steps[-1]) if len(steps) > 2 else edges[[0, -1]]))
    ticks = [tick for tick in SHARE_TICKS if tick <= top and (top < 0.4 or tick not in (0.02, 0.1, 0.3))]
    bar = grid.add_colour_bar(ScalarMappable(scale, colour_map), f"Share of agents in each bin of {1 / BIN_COUNT:g}")
    bar.set_ticks(ticks, labels=[f"{tick:g}" for tick in ticks])
    return grid.finish_figure(table, note=note + arms_note + describe_omitted_groups(scenario, groups))


def _compute_step_edges(steps: Values) -> Values:
    """A snapshot's column reaches half-way to the next."""
    half = np.diff(steps) / 2 if len(steps) > 1 else np.array([0.5])
    return np.concatenate([steps[:1] - half[0], steps[:-1] + half[: len(steps) - 1], steps[-1:] + half[-1]])


def _compute_shares_by_step(rows: pd.DataFrame, steps: Values) -> Values:
    """By [step, bin]."""
    cells = np.searchsorted(steps, rows["step"]) * BIN_COUNT + find_bins(rows["credence"].to_numpy(np.float64))
    counts = np.bincount(cells, minlength=len(steps) * BIN_COUNT).reshape(len(steps), BIN_COUNT)
    totals = counts.sum(axis=1, keepdims=True)
    shares: Values = counts / np.where(totals > 0, totals, np.nan)
    return shares
