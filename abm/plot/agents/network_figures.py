"""The network with private beliefs beside public reports, at one step or animated."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from abm.errors import InputError
from abm.plot.agents.network_layout import NetworkLayout, build_layout, compute_layout
from abm.plot.agents.network_view import NetworkView
from abm.plot.agents.opinions import BIN_COLUMNS, HistogramView, Opinions, build_opinions, compute_bin_shares
from abm.plot.layout.colours import CREDENCE
from abm.plot.layout.grid import Y_AXIS_WIDTH, FigureGrid
from abm.plot.layout.legends import Legend, attach_data, caption, numbers
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.plot.layout.style import FRAMES_PER_SECOND, convert_to_inches, use_style
from abm.plot.selection import choose_one, describe_sample, prepare_figure, select_agents, select_replicate, select_step
from abm.scenario import CONTROL, Scenario
from abm.studies.run.results import Results

type Positions = Mapping[Any, ArrayLike] | None
MAX_HEIGHT, MAX_FRAMES = 3.4, 200


class NetworkScene:
    """One arm and replicate of some results, laid out for drawing."""

    def __init__(self, results: Results, arm: str, replicate: int, positions: Positions) -> None:
        self.groups, self.network = list(results.scenario.groups), results.network(arm, replicate)
        changes = results.tie_changes
        self.rewired = bool(((changes["arm"] == arm) & (changes["replicate"] == replicate)).any())
        self.rows, names = self.network.get_listed_agents()
        self.ids = pd.Index(names["id"])
        self.layout = compute_layout(self.network) if positions is None else self._build_custom_layout(positions)

    def _build_custom_layout(self, positions: Mapping[Any, ArrayLike]) -> NetworkLayout:
        xy = np.empty((self.network.size, 2))
        for row, name in zip(self.rows, self.ids, strict=True):
            if np.shape(point := positions.get(name, ())) != (2,) or not np.isfinite(point).all():
                raise InputError(f"positions must give an x and a y for every id, and has none for {name!r}.")
            xy[row] = point
        return build_layout(xy)

    def build_grid(self, setup: FigureSetup, panels: int, margin: float = 0) -> FigureGrid:
        """With panels of the layout's shape."""
        columns, (x_span, y_span) = 1 if setup.narrow else 2, self.layout.extent
        panel_width = (convert_to_inches(setup.width) - margin) / columns - 0.12
        height = panel_width * y_span / x_span + 0.12 * (len(self.groups) > 1)
        return FigureGrid(setup, panels, columns, min(height, MAX_HEIGHT), margin)

    def read_opinions(self, table: pd.DataFrame) -> Opinions:
        return build_opinions(table, self.rows[self.ids.get_indexer(pd.Index(table["id"]))], self.network.size)

    def build_view(self, grid: FigureGrid, private: Axes, public: Axes) -> NetworkView:
        size, colour_map = (grid.panel_width, grid.panel_height), grid.setup.choose_colour_map(CREDENCE)
        view = NetworkView(private, public, self.network, self.groups, self.layout, size, colour_map)
        grid.set_title(private, "What agents believe")
        grid.set_title(public, "What agents say")
        label = "Mean credence in H, or share of speakers who say H" if view.pooled else "Private credence in H"
        scaled = [private, public] if view.pooled or not grid.owns_figure else [private]
        grid.add_colour_bar(ScalarMappable(Normalize(0, 1), colour_map), label, under=scaled)
        return view

    def build_table(self, view: NetworkView, opinions: Opinions) -> pd.DataFrame:
        table = view.marks.build_table(opinions)
        if view.pooled:
            return table
        groups = np.array(self.groups)[self.network.get_group_indices()[self.rows]]
        return pd.DataFrame({"id": self.ids, "group": groups}).join(table.iloc[self.rows].reset_index(drop=True))

    def describe_view(self, view: NetworkView) -> str:
        return self._describe_layout(view) + " Ties changed, and are shown as at the last step." * self.rewired

    def _describe_layout(self, view: NetworkView) -> str:
        discs = self.layout.centres is not None
        several = discs and len(self.groups) > 1
        order = "" if view.has_group_labels else ", row by row in the scenario's order"
        note = f" Each group has a disc{order}." * several + " Agents lie near those they are tied to." * discs
        if view.pooled:
            size = self.network.size
            note += f" A cell pools about {size / len(view.marks.xy):,.0f} of the {size:,} agents."
            return note + " A grey band's width shows the number of ties between two groups." * several
        if view.drawn_tie_count < view.tie_count:
            return f"{note} Lines are a sample of {view.drawn_tie_count:,} of the {view.tie_count:,} ties."
        return f"{note} Lines are ties."


def build_network_legend(view: NetworkView, table: pd.DataFrame) -> Legend:
    return view.marks.build_legend(*(name in table and bool(table[name].any()) for name in ("silent", "committed")))


@use_style()
def network(
    results: Results,
    ax: Ax = None,
    *,
    arm: str | None = None,
    step: int | None = None,
    replicate: int = 0,
    positions: Positions = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """What each agent believes beside what it says, on one layout, at the last step or that of a snapshot."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario = results.scenario
    arm, step = choose_one("arm", arm, scenario.arm_names, CONTROL), scenario.steps if step is None else step
    table = select_agents(results, replicate, step)
    table, scene = table[table["arm"] == arm], NetworkScene(results, arm, replicate, positions)
    grid = scene.build_grid(setup, 2)
    view, opinions = scene.build_view(grid, *grid.axes), scene.read_opinions(table)
    view.show(opinions)
    note = f"Arm {arm}, replicate {replicate}, step {step:,}.{scene.describe_view(view)}"
    note += describe_sample(results, len(table))
    return grid.finish_figure(scene.build_table(view, opinions), build_network_legend(view, table), note)


@use_style()
def animation(
    results: Results,
    ax: Ax = None,
    *,
    arm: str | None = None,
    replicate: int = 0,
    positions: Positions = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> FuncAnimation:
    """A frame for each snapshot of one arm. `abm.plot.save` writes it as a GIF."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario, snapshots = results.scenario, select_replicate(results, "snapshots", replicate)
    arm = choose_one("arm", arm, scenario.arm_names, CONTROL)
    snapshots, scene = snapshots[snapshots["arm"] == arm], NetworkScene(results, arm, replicate, positions)
    steps = np.unique(snapshots["step"])
    steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), MAX_FRAMES)).round().astype(int)]
    frames = [scene.read_opinions(select_step(snapshots, step)) for step in steps]
    table = pd.concat(
        pd.DataFrame({"arm": arm, "step": step, **BIN_COLUMNS, "share": shares, "falsifiers": falsifiers})
        for step, (shares, falsifiers) in zip(steps, map(compute_bin_shares, frames), strict=True)
    )

    grid = scene.build_grid(setup, 3, margin=Y_AXIS_WIDTH)
    private, public, lower = grid.axes
    if grid.owns_figure and grid.columns == 2:
        lower.set_subplotspec(lower.get_gridspec()[1, :])  # type: ignore[index]
    view = scene.build_view(grid, private, public)
    histogram = HistogramView(lower, 1.05 * table["share"].max() or 1, view.marks.colour_map)

    @use_style()
    def draw_frame(frame: int) -> list[Artist]:
        view.show(frames[frame])
        histogram.show(frames[frame])
        lower.set_title(_describe_step(scenario, arm, steps[frame]))
        return []

    draw_frame(0)
    note = f"Arm {arm}, replicate {replicate}.{scene.describe_view(view)}"
    note += describe_sample(results, snapshots["id"].nunique())
    legend = [*build_network_legend(view, snapshots), (histogram.falsifiers, "falsifiers in a bar")]
    figure = grid.finish_figure(table, legend, note)
    if grid.owns_figure:
        # Laid out once, so that nothing moves between frames.
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
        # An Agg canvas would draw each frame once more than is saved.
        FigureCanvasBase(figure)
    result = FuncAnimation(figure, draw_frame, len(steps), interval=1000 // FRAMES_PER_SECOND, cache_frame_data=False)
    attach_data(result, numbers(grid.data_axes), caption(grid.data_axes))
    return result


def _describe_step(scenario: Scenario, arm: str, step: int) -> str:
    campaign = any(each.start <= step <= (each.end or scenario.steps) for each in scenario.campaigns)
    delivered = any(min(each.at) <= step for each in scenario.get_interventions(arm) if scenario.is_acted_on(each))
    return f"Step {step:,}" + ", after delivery" * bool(delivered) + ", during a campaign" * campaign
