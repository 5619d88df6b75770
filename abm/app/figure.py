"""The dashboard's figure. Static artists are drawn once, and animated ones over a copy of that background."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from PIL import Image

from abm.app.setup import Setup
from abm.app.simulation import SHOWN_MEASURES, Frame
from abm.measures import MEASURES
from abm.measures.snapshot import Snapshot
from abm.model.settings import is_trait_used
from abm.networks import Network
from abm.plot.agents.network_layout import NetworkLayout, compute_layout
from abm.plot.agents.network_view import NetworkView
from abm.plot.agents.opinions import HistogramView
from abm.plot.layout.colours import CAMPAIGN_SHADE, CREDENCE, FALSIFIER, arm_style
from abm.plot.layout.style import FONT_SIZE, use_style
from abm.plot.layout.text import add_fallback_fonts, wrap_text
from abm.scenario import WHOLE

SIZE_INCHES, DPI = (9.0, 5.3), 150
# A screen is larger than print, so more agents get a marker each.
SCREEN_SCALE = 1.15
# Of a longer run, this many steps show at first, and then twice as many, and so on.
INITIAL_STEP_RANGE = 250
DELIVERY_STYLE: dict[str, Any] = {"color": "0.35", "linestyle": ":", "linewidth": 0.8}


class DashboardFigure:
    """A column for each arm, with its beliefs, reports and distribution, and a column of trajectories."""

    @use_style()
    def __init__(self, setup: Setup, first: Frame, group: str) -> None:
        self.figure = Figure(SIZE_INCHES, DPI)
        self._canvas = FigureCanvasAgg(self.figure)
        left = self.figure.add_gridspec(
            4, len(setup.arms), left=0.055, right=0.69, top=0.955, bottom=0.075, wspace=0.16, hspace=0.1,
            height_ratios=[1.5, 1.5, 0.3, 1.05],
        )  # fmt: skip
        row_count = len(SHOWN_MEASURES)
        right = self.figure.add_gridspec(row_count, left=0.755, right=0.985, top=0.865, bottom=0.075, hspace=0.5)
        # By the starting ties, so that agents keep their positions in both arms and while ties change.
        layout = compute_layout(first.moments[0].network)
        self.arms = [
            ArmPanels([self.figure.add_subplot(left[row, column]) for row in (0, 1, 3)], arm, moment, layout)
            for column, (arm, moment) in enumerate(zip(setup.arms, first.moments, strict=True))
        ]
        self.arms[0].label_rows()
        draw_legend(self.figure.add_subplot(left[2, :]), self.arms[0].network, first.moments[0])
        self.trajectories = Trajectories(
            [self.figure.add_subplot(right[row]) for row in range(row_count)], setup, group
        )
        add_fallback_fonts(self.figure)
        self._background, self._background_key = None, object()

    @use_style()
    def render_jpeg(self, frame: Frame) -> bytes:
        """As JPEG, which takes a fraction of PNG's time to make."""
        animated: list[Artist] = self.trajectories.update_artists(frame)
        for panels, moment in zip(self.arms, frame.moments, strict=True):
            animated += panels.update_artists(moment)
        top = max(panels.histogram.axes.get_ylim()[1] for panels in self.arms)
        for panels in self.arms:
            panels.histogram.axes.set_ylim(0, next(each for each in (0.25, 0.5, 1) if top <= each))
        for artist in animated:
            artist.set_animated(True)
        scales = [axes.viewLim.bounds for axes in self.figure.axes if not axes.get_animated()]
        if (key := (scales, [panels.static_network for panels in self.arms])) != self._background_key:
            self.figure.draw(self._canvas.get_renderer())  # type: ignore[no-untyped-call]
            self._background, self._background_key = self._canvas.copy_from_bbox(self.figure.bbox), key  # type: ignore[no-untyped-call]
        self._canvas.restore_region(self._background)  # type: ignore[no-untyped-call]
        for artist in animated:
            self.figure.draw_artist(artist)
        buffer = BytesIO()
        pixels = self._canvas.buffer_rgba()  # type: ignore[no-untyped-call]
        image = Image.frombuffer("RGBX", self._canvas.get_width_height(), pixels)
        image.save(buffer, "jpeg", quality=88, subsampling=0)
        return buffer.getvalue()


class ArmPanels:
    """One arm's private beliefs, public reports and distribution."""

    def __init__(self, axes: Sequence[Axes], arm: str, moment: Snapshot, layout: NetworkLayout) -> None:
        self._private, self._public, bars = axes
        self._layout, self._size = layout, np.divide(self._private.bbox.size, self._private.figure.dpi)
        self._rewires = is_trait_used(moment.scenario, "rewire_rate")
        for each in (self._private, self._public):
            each.set_animated(self._rewires)
        self._draw_network(moment)
        self.histogram = HistogramView(bars, top=0.25)
        bars.set(ylabel="", xlabel="Private credence in H")
        box = self._private.get_position(original=True)
        # The font is 9 points here, and `wrap_text` measures at 7.
        name = wrap_text(arm, self._size[0] * 7 / 9, lines=1, bold=True)
        bars.figure.text(box.x0 + box.width / 2, 0.992, name, ha="center", va="top", size=9, weight="bold")

    @property
    def static_network(self) -> Network | None:
        """Ties that seldom change are part of the background."""
        return None if self._rewires else self._ties

    def label_rows(self) -> None:
        labels = "What they believe", "What they say", "Share of agents"
        for label, axes in zip(labels, (self._private, self._public, self.histogram.axes), strict=True):
            middle = axes.get_position(original=True).intervaly.mean()
            axes.figure.text(0.012, middle, label, rotation=90, ha="center", va="center", weight="bold")

    def update_artists(self, moment: Snapshot) -> list[Artist]:
        """Returns those that are animated."""
        networks = [self._private, self._public]
        if moment.network is not self._ties:
            for axes in networks:
                for artist in [*axes.collections, *axes.texts]:
                    artist.remove()
            self._draw_network(moment)
        self.network.show(moment)
        self.histogram.show(moment)
        marks = [each for axes in networks for each in axes.collections if isinstance(each, PathCollection)]
        return [*(networks if self._rewires else marks), *self.histogram.axes.patches]

    def _draw_network(self, moment: Snapshot) -> None:
        self._ties, groups = moment.network, list(moment.scenario.groups)
        size = (self._size * SCREEN_SCALE).tolist()
        self.network = NetworkView(self._private, self._public, moment.network, groups, self._layout, size)
        for name in (*self._private.texts, *self._public.texts):
            name.set_fontsize(FONT_SIZE / SCREEN_SCALE)


def draw_legend(axes: Axes, view: NetworkView, moment: Snapshot) -> None:
    entries = view.marks.build_legend(is_trait_used(moment.scenario, "silence_utility"), bool(moment.committed.any()))
    falsifier_patch = Patch(facecolor="white", edgecolor=FALSIFIER, hatch="//////", linewidth=0.6)
    handles, labels = zip(*entries, (falsifier_patch, "falsifiers, in the bars"), strict=True)
    axes.legend(handles, labels, loc="center right", ncols=-(-len(labels) // 2), handlelength=1.2, borderaxespad=0)
    scale = axes.inset_axes((0.0, 0.55, 0.2, 0.3))
    scale.imshow(np.linspace(0, 1, 64)[np.newaxis], CREDENCE, extent=(0, 1, 0, 1), aspect="auto")
    scale.set(yticks=[], frame_on=False)
    scale.set_xticks([0, 0.5, 1], ["not H", "unsure", "H"])
    axes.set_axis_off()


class Trajectories:
    """A panel for each measure, with a line for each arm."""

    def __init__(self, panels: Sequence[Axes], setup: Setup, group: str) -> None:
        scenario = setup.claim_scenario
        self._panels, self._group = panels, [WHOLE, *scenario.groups].index(group)
        self._steps = scenario.steps
        styles: list[dict[str, Any]] = [
            {**arm_style(scenario, arm), "linewidth": 0.8 + 1.2 * n} for n, arm in enumerate(setup.arms)
        ]
        self.lines = [[axes.plot([], [], clip_on=False, **style)[0] for style in styles] for axes in panels]
        interventions = filter(scenario.is_acted_on, scenario.get_interventions(setup.arm))
        deliveries = sorted({step for each in interventions for step in each.at})
        for axes, measure in zip(panels, SHOWN_MEASURES, strict=True):
            axes.set_ylim(0, 1)
            axes.set_title(MEASURES[measure].label, loc="left")
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
            axes.yaxis.set_major_locator(MaxNLocator(2, steps=[1, 2.5, 5, 10]))
            axes.vlines(deliveries, 0, 1, transform=axes.get_xaxis_transform(), **DELIVERY_STYLE)
            for campaign in scenario.campaigns:
                axes.axvspan(campaign.start, campaign.end or scenario.steps, color=CAMPAIGN_SHADE, zorder=0)
        panels[-1].set_xlabel("Step")
        entries: list[tuple[Artist, str]] = [
            *((line, wrap_text(arm, 0.85, 1)) for line, arm in zip(self.lines[0], setup.arms, strict=True)),
            *[(Patch(color=CAMPAIGN_SHADE), "campaign")] * bool(scenario.campaigns),
            *[(Line2D([], [], **DELIVERY_STYLE), "delivery")] * bool(deliveries),
        ]
        handles, labels = zip(*entries, strict=True)
        panels[0].figure.legend(handles, labels, loc="upper left", bbox_to_anchor=(0.735, 1), ncols=2, handlelength=2)

    def update_artists(self, frame: Frame) -> list[Artist]:
        by_measure = frame.history[:, :, self._group, : len(SHOWN_MEASURES)].T
        end = min(self._steps, INITIAL_STEP_RANGE << (frame.step // INITIAL_STEP_RANGE).bit_length())
        for axes, lines, by_arm in zip(self._panels, self.lines, by_measure, strict=True):
            for line, values in zip(lines, by_arm, strict=True):
                line.set_data(np.arange(len(values)), values)
            axes.set_xlim(0, end)
            if np.isfinite(by_arm).any():
                # In halves, so that the scale seldom changes: each change redraws the background.
                axes.set_ylim(0.5 * (np.nanmin(by_arm) >= 0.5), 1 - 0.5 * (np.nanmax(by_arm) < 0.5))
        return [line for lines in self.lines for line in reversed(lines)]  # control on top
