"""The joint distribution of credence in two claims."""

from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from abm.errors import InputError
from abm.measures import Values
from abm.plot.agents.opinions import BIN_COLUMNS, BIN_COUNT, BIN_EDGES, find_bins
from abm.plot.layout.colours import DENSITY
from abm.plot.layout.facets import FacetGrid, count_page_rows, mark_empty
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.plot.layout.style import use_style
from abm.plot.layout.text import format_group, format_number
from abm.plot.selection import (
    Names,
    choose_arms,
    choose_groups,
    choose_names,
    describe_omitted_groups,
    describe_sample,
    select_agents,
)
from abm.scenario import WHOLE, Scenario
from abm.studies.run.results import Results


@use_style()
def joint_distribution(
    results: Results,
    ax: Ax = None,
    *,
    claims: Names = None,
    arms: Names = None,
    groups: Names = None,
    step: int | None = None,
    replicate: int = 0,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Credence in one claim against another, in one replicate: a panel for each group and arm."""
    scenario, setup = results.scenario, FigureSetup(ax, **options)
    x_claim, y_claim = claims = _choose_claim_pair(scenario, claims)
    arms, arms_note = choose_arms(results, arms, None, groups, ax)
    groups = choose_groups(scenario, groups, ax, count_page_rows(setup.width, len(arms)))
    step = scenario.steps if step is None else step
    agents = select_agents(results, replicate, step)
    agents = agents[agents["claim"].isin(claims) & agents["arm"].isin(arms)]
    note = f"Replicate {replicate}, step {step:,}. r is the Pearson correlation between the two credences."
    note += describe_sample(results, len(agents) // (2 * len(arms)))
    if "committed" in agents and agents["committed"].any():
        agents, note = agents[~agents["committed"]], f"{note} Committed agents are left out."
    x_rows, y_rows = (agents.loc[agents["claim"] == claim, ["arm", "group", "id", "credence"]] for claim in claims)
    pairs = x_rows.merge(y_rows, on=["arm", "group", "id"], suffixes=("_x", "_y"))

    labels = [(format_group(group), f"Credence in {y_claim}") for group in groups]
    grid = FacetGrid(setup, labels, arms, f"Credence in {x_claim}", 1.3)
    scale, colour_map, tables = PowerNorm(0.5, 0, 1), setup.choose_colour_map(DENSITY), []
    bins = {f"x_{name}": edges.repeat(BIN_COUNT) for name, edges in BIN_COLUMNS.items()}
    bins |= {f"y_{name}": np.tile(edges, BIN_COUNT) for name, edges in BIN_COLUMNS.items()}
    for group, row in zip(groups, grid.panels, strict=True):
        members = pairs if group == WHOLE else pairs[pairs["group"] == group]
        for arm, axes in zip(arms, row, strict=True):
            x, y = members.loc[members["arm"] == arm, ["credence_x", "credence_y"]].to_numpy(np.float64).T
            axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.14), box_aspect=1.1)
            axes.spines["left"].set_bounds(-0.02, 1)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_ticks([0, 0.5, 1], ["0", "0.5", "1"])
            if not len(x):
                mark_empty(axes)
                continue
            shares = np.bincount(find_bins(x) * BIN_COUNT + find_bins(y), minlength=BIN_COUNT**2) / len(x)
            mesh = shares.reshape(BIN_COUNT, BIN_COUNT).T
            axes.pcolormesh(BIN_EDGES, BIN_EDGES, mesh, norm=scale, cmap=colour_map, rasterized=True)
            correlation = _compute_correlation(x, y)
            _write_correlation(axes, correlation)
            cells = {"arm": arm, "group": group, "x_claim": x_claim, "y_claim": y_claim, **bins}
            tables.append(pd.DataFrame({**cells, "share": shares, "correlation": correlation}))
    if not tables:
        raise InputError(f"These results hold no uncommitted agent of the groups {groups} at step {step}.")
    table = pd.concat(tables)
    scale.vmax = table["share"].max()
    bin_width = f"{1 / BIN_COUNT:g}"
    bar = grid.add_colour_bar(
        ScalarMappable(scale, colour_map), f"Share of agents in each cell of {bin_width} by {bin_width}"
    )
    ticks = scale.vmax * np.array([0, 1 / 16, 1 / 4, 9 / 16, 1])  # evenly spaced on the square-root scale
    bar.set_ticks(list(ticks), labels=[format_number(tick, 2) for tick in ticks])
    return grid.finish_figure(table, note=note + arms_note + describe_omitted_groups(scenario, groups))


def _choose_claim_pair(scenario: Scenario, requested: Names) -> list[str]:
    """The `requested` claims, and then the scenario's first until there are two."""
    if len(scenario.claim_names) < 2:
        raise InputError("This figure compares two claims, and these results have only one.")
    names = choose_names("claim", requested, scenario.claim_names, [])
    if len(names) > 2:
        raise InputError(f"This figure shows two claims at a time, not {len(names)}.")
    return list(dict.fromkeys([*names, *scenario.claim_names]))[:2]


def _compute_correlation(x: Values, y: Values) -> float:
    """NaN if either credence is constant."""
    return float(np.corrcoef(x, y)[0, 1]) if np.ptp(x) and np.ptp(y) else np.nan


def _write_correlation(axes: Axes, correlation: float) -> None:
    """In the strip above a credence of 1, where it hides no cell."""
    if not np.isnan(correlation):
        label = f"r = {round(correlation, 2) + 0:.2f}".replace("-", "\N{MINUS SIGN}")
        axes.text(0.5, 1.01, label, ha="center", va="bottom")
