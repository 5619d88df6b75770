"""The dashboard's page, with its sidebar. Each browser tab has a run of its own."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import solara
from mesa.visualization import SolaraViz
from mesa.visualization.utils import update_counter

from abm.app.figure import DashboardFigure
from abm.app.setup import Setup
from abm.app.simulation import Frame, PairedSimulation, list_table_measures
from abm.app.sliders import SliderSpec
from abm.errors import InputError
from abm.measures import get_measure
from abm.plot.layout.text import format_group
from abm.scenario import WHOLE, load_scenario
from abm.scenario.loading import list_shipped_scenarios
from abm.scenario.validation.ineffective_settings import list_ineffective_warnings

INITIAL_SETUPS: dict[str, Setup] = {}
"""The user's scenario, by its name. The server fills it, since Solara passes a page no arguments."""
PLAY_INTERVAL_MS = 11
MAX_LISTED_REPLICATES = 100

type ApplyChange = Callable[[Callable[[Setup], Setup]], None]


@solara.component  # type: ignore[untyped-decorator]
def Layout(children: list[object]) -> None:
    """In place of Solara's. Each dashboard has its own, or Mesa's buttons in the sidebar would outlive their model."""
    solara.Div(children=children)


@solara.component  # type: ignore[untyped-decorator]
def Page() -> None:
    name, on_select = solara.use_state(next(iter(INITIAL_SETUPS)))
    with solara.Div():
        solara.Style(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))
        ScenarioDashboard(name, on_select).key(name)


@solara.component  # type: ignore[untyped-decorator]
def ScenarioDashboard(name: str, on_select: Callable[[str], None]) -> None:
    start = solara.use_memo(lambda: INITIAL_SETUPS.get(name) or Setup.from_scenario(load_scenario(name)), [])
    model = solara.use_reactive(solara.use_memo(lambda: PairedSimulation({"setup": start}), []))
    current = solara.use_memo(lambda: {"setup": start}, [])
    group, error_message = solara.use_reactive(WHOLE), solara.use_reactive("")
    rejection_count = solara.use_reactive(0)

    def apply_change(edit: Callable[[Setup], Setup]) -> None:
        """Replay the run up to this step, so that the page always shows a run that `abm run` reproduces."""
        try:
            simulation = PairedSimulation({"setup": edit(current["setup"])})
            while simulation.running and simulation.frame.step < model.peek().frame.step:  # which may be playing on
                simulation.step()
        except InputError as error:
            error_message.set(f"The settings stay as they were. {str(error).removeprefix('scenario: ')}")
            rejection_count.set(rejection_count.peek() + 1)
        else:
            current["setup"] = simulation.setup
            if group.peek() not in simulation.setup.base_scenario.groups:  # a sweep may vary the groups
                group.set(WHOLE)
            model.set(simulation)
            error_message.set("")

    def stop_simulation() -> None:
        model.peek().running = False

    solara.use_effect(lambda: stop_simulation, [])
    setup = model.value.setup
    with solara.AppLayout(), solara.Div(classes=["abm-main"]):
        with solara.Div(style="display: none"):  # all that it shows goes to the sidebar and the top bar
            SolaraViz(model, model_params={"current": current}, name=f"abm: {name}", play_interval=PLAY_INTERVAL_MS)
            with solara.Sidebar():
                names = list(INITIAL_SETUPS | list_shipped_scenarios())
                SidebarControls(
                    name, on_select, names, setup, group, apply_change, error_message.value, rejection_count.value
                )
        for warning in list_ineffective_warnings(setup.scenario):
            solara.Warning(children=[solara.Text(warning)], dense=True)
        LiveView(model.value, group.value)


@solara.component  # type: ignore[untyped-decorator]
def LiveView(simulation: PairedSimulation, group: str) -> None:
    """Whichever thread steps the model also draws it. Were it drawn here, steps could outrun the page."""
    setup = simulation.setup
    figure = solara.use_memo(lambda: DashboardFigure(setup, simulation.frame, group), [simulation, group])

    def render_frame() -> tuple[DashboardFigure, Frame, str]:
        frame = simulation.frame
        return figure, frame, "data:image/jpeg;base64," + b64encode(figure.render_jpeg(frame)).decode()

    first = solara.use_memo(render_frame, [figure])
    latest, set_latest = solara.use_state(first)
    solara.use_effect(lambda: update_counter.subscribe(lambda _count: set_latest(render_frame())), [figure])
    _, frame, image_url = latest if latest[0] is figure else first
    with solara.Div(classes=["abm-heading"]):
        solara.Text(setup.base_scenario.description or setup.base_scenario.name, classes=["abm-question"])
        solara.Text(f"Step {frame.step:,} of {setup.base_scenario.steps:,}", classes=["abm-step"])
    alt = "Each arm's network and distribution of credence, and the trajectories of four measures"
    solara.v.Html(tag="img", attributes={"src": image_url, "alt": alt}, class_="abm-board")
    show_measure_table(setup, frame, group)


@solara.component  # type: ignore[untyped-decorator]
def SidebarControls(
    name: str,
    on_select: Callable[[str], None],
    names: list[str],
    setup: Setup,
    group: Any,
    apply_change: ApplyChange,
    error_message: str,
    rejection_count: int,
) -> None:
    scenario = setup.base_scenario
    replicates = range(min(scenario.replicates, MAX_LISTED_REPLICATES))

    # Solara cancels a pending download when it gets another function, so one function serves every setup.
    latest_setup = solara.use_ref(setup)
    latest_setup.current = setup
    format_file = solara.use_memo(lambda: lambda: latest_setup.current.format_file(), [])

    def select_point(index: int) -> None:
        apply_change(lambda old: old.select_point(index))

    def select_claim(claim: str) -> None:
        apply_change(lambda old: replace(old, claim=claim))

    def select_ranking(index: int) -> None:
        apply_change(lambda old: replace(old, ranking=old.rankings[index]))

    # A rejected value stays in the browser's widget, and a late message from that widget would undo a reset. So each
    # rejection replaces the widgets. The key is on the root, since Solara ignores keys when it compares children.
    with solara.Div(classes=["abm-controls"]).key(f"controls-{rejection_count}"):
        with solara.Div(classes=["abm-menus"]):
            _add_menu("Scenario", names, name, on_select)
            arms = list(scenario.arms) or [setup.arm]
            _add_menu("Arm", arms, setup.arm, lambda arm: apply_change(lambda old: old.select_arm(arm)))
            _add_menu(
                "Replicate", replicates, setup.replicate, lambda n: apply_change(lambda old: replace(old, replicate=n))
            )
            _add_menu("Trajectories of", [WHOLE, *scenario.groups], group.value, group.set, format_group)
            if scenario.claims:
                _add_menu("Claim", scenario.claim_names, setup.claim, select_claim)
            rankings = [each or "no feed" for each in setup.rankings]
            ranking_index = setup.rankings.index(setup.ranking)
            _add_menu("Feed ranking", range(len(rankings)), ranking_index, select_ranking, rankings.__getitem__)
        if sweep := setup.sweep:
            with solara.Div(classes=["abm-point"]):
                _add_menu("Sweep point", range(len(sweep.points)), setup.point_index, select_point, sweep.describe)
        for key, spec in setup.sliders.items():
            SettingSlider(key, spec, setup, apply_change).key(key)
        if error_message:
            solara.Error(children=[solara.Text(error_message)], dense=True)
        solara.Text("A change replays the run from step 0, under the new settings.", classes=["abm-note"])
        with solara.FileDownload(format_file, setup.file_name, mime_type="application/toml"):
            solara.Button("Download scenario", icon_name="mdi-download", color="primary", outlined=True, block=True)


def _add_menu(
    label: str, values: Sequence[Any], value: Any, on_select: Callable[[Any], None], text: Callable[[Any], str] = str
) -> None:
    items = [{"text": text(each), "value": each} for each in values]
    solara.v.Select(
        label=label, items=items, v_model=value, on_v_model=on_select, disabled=len(items) < 2, hide_details=True
    )


@solara.component  # type: ignore[untyped-decorator]
def SettingSlider(key: str, spec: SliderSpec, setup: Setup, apply_change: ApplyChange) -> None:
    """The label follows the thumb, and the run is replayed once the thumb is let go."""
    thumb, move_thumb = solara.use_state(setup.get_slider_value(key))
    solara.use_effect(lambda: move_thumb(setup.get_slider_value(key)), [setup, key])
    with solara.Div(classes=["abm-slider", f"abm-{key}"]):
        solara.Text(spec.label)
        solara.Text(spec.format_value(thumb), classes=["abm-reading"])
        slider = solara.v.Slider(
            v_model=thumb,
            on_v_model=move_thumb,
            min=0,
            max=spec.maximum,
            step=spec.step,
            disabled=bool(spec.disabled_reason),
            hide_details=True,
            dense=True,
            attributes={"aria-label": spec.label},
        )
    solara.v.use_event(
        slider, "change", lambda _slider, _event, to: apply_change(lambda old: old.move_slider(key, float(to)))
    )


def show_measure_table(setup: Setup, frame: Frame, group: str) -> None:
    latest = frame.history[-1, :, [WHOLE, *setup.base_scenario.groups].index(group)]
    rows = [[format_group(group), *(get_measure(name).label for name in list_table_measures(setup.scenario))]]
    claim = "" if setup.claim is None else f"the claim “{setup.claim}”, which is "
    for arm, values in zip(setup.arms, latest, strict=True):
        rows.append([arm, *(f"{value:.3f}".replace("nan", "\N{EN DASH}") for value in values)])
    cells = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
    with solara.Div(classes=["abm-foot"]):
        solara.HTML("table", "".join(f"<tr>{row}</tr>" for row in cells), classes=["abm-readings"])
        solara.Text(
            f"H is {claim}{str(setup.claim_scenario.truth).lower()}. This is one society, and each arm has the same "
            "random draws. For effects with intervals, download the scenario and give it to abm run.",
            classes=["abm-note"],
        )
