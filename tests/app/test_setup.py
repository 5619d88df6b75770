import socket
import webbrowser
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.claim_scenarios import CLAIMS_AND_FEED
from support.scenarios import load_small_scenario, select_rows, write_gml
from typer.testing import CliRunner

import abm
from abm.app import server
from abm.app.figure import DashboardFigure
from abm.app.setup import Setup
from abm.app.simulation import SHOWN_MEASURES, PairedSimulation
from abm.cli.commands import app as app_command
from abm.cli.main import app
from abm.plot.agents.opinions import compute_bin_shares

SHORT = {"steps": 50, "window": [36, 50], "campaigns.0.end": 50}
OWN_TRAITS = {
    "groups.believers.myside": {"dist": "uniform", "low": 0.1, "high": 0.5},
    "groups.sceptics.conformity_utility": {"dist": "normal", "mean": 2, "sd": 1, "low": 0, "high": 4},
}


def build_setup(overrides=None, **slider_values):
    return replace(Setup.from_scenario(load_small_scenario(**SHORT | (overrides or {}))), slider_values=slider_values)


def simulate_steps(setup, steps):
    simulation = PairedSimulation({"setup": setup})
    for _ in range(steps):
        simulation.step()
    return simulation


def build_file_setup():
    sides = {node: "ab"[node % 2] for node in range(30)}
    path = write_gml(sides, [(node, (node + step) % 30) for node in sides for step in (1, 2)], directed=False)
    arms = {"calm": {"kind": "reassurance", "at": 3}}
    table = {"steps": 8, "replicates": 2, "network": {"path": path, "group_by": "side"}, "arms": arms}
    return Setup.from_scenario(abm.load_scenario(table | {"groups": {"a": {"favours": True}, "b": {}}}))


@pytest.mark.parametrize(
    "make",
    [
        lambda: build_setup(myside=0.3, conformity=2.5, homophily=0.55, strength=2.2),
        lambda: build_setup(OWN_TRAITS | {"agents.rewire_rate": 0.05}, myside=1.5, conformity=0.4).select_arm(
            "second_order"
        ),
        lambda: build_file_setup().move_slider("conformity", 5.0).move_slider("strength", 3.0),
    ],
    ids=["shared traits", "groups' own traits", "a network file"],
)
def test_abm_run_reproduces_the_download_number_for_number(make, monkeypatch):
    setup = replace(make(), replicate=1)
    history = simulate_steps(setup, setup.base_scenario.steps + 2).frame.history
    Path("downloads").mkdir()
    monkeypatch.chdir("downloads")
    Path(setup.file_name).write_text(setup.format_file(), encoding="utf-8")
    result = CliRunner().invoke(app, ["run", setup.file_name, "--out", "out", "--no-figures"])
    assert result.exit_code == 0, result.output
    series = abm.load_results("out").timeseries
    for a, arm in enumerate(setup.arms):
        for g, group in enumerate(["all", *setup.base_scenario.groups]):
            stored = select_rows(series, arm=arm, replicate=1, group=group)[list(SHOWN_MEASURES)].to_numpy()
            np.testing.assert_array_equal(history[:, a, g].astype(stored.dtype), stored)


def test_each_slider_sets_what_it_names():
    scenario = build_setup(myside=0.3, conformity=2.5, homophily=0.55, strength=2.0).scenario
    assert (scenario.agents.myside.mean, scenario.agents.myside.concentration) == (0.3, 6)
    assert (scenario.agents.conformity_utility, scenario.network.homophily) == (2.5, 0.55)
    assert scenario.arms["nudge"][0].levers["discernment_gain"] == 0.2
    assert scenario.arms["inoculation"] == load_small_scenario().arms["inoculation"]


def test_where_groups_differ_a_slider_multiplies_every_groups_trait():
    setup = build_setup(OWN_TRAITS, myside=1.5, conformity=0.5)
    trait = setup.scenario.get_trait
    assert (trait("believers", "myside").high, trait("sceptics", "myside").mean) == (0.75, 0.18)
    assert (trait("believers", "conformity_utility"), trait("sceptics", "conformity_utility").sd) == (3, 0.5)
    assert setup.sliders["myside"].format_value(1.5) == "\N{MULTIPLICATION SIGN} 1.5"


@pytest.mark.filterwarnings("ignore::abm.errors.ScenarioWarning")
@pytest.mark.parametrize("overrides", [{}, OWN_TRAITS, {"agents.myside": 0, "arms.nudge.0.bias_reduction": 0.7}])
def test_both_ends_of_every_slider_give_a_valid_scenario(overrides):
    setup = build_setup(overrides)
    for name, slider in setup.sliders.items():
        assert setup.move_slider(name, 0.0).scenario != setup.move_slider(name, slider.maximum).scenario
        assert setup.move_slider(name, slider.maximum).move_slider(name, slider.start).scenario == setup.base_scenario


@pytest.mark.filterwarnings("ignore::abm.errors.ScenarioWarning")
def test_the_arms_share_their_random_draws_until_delivery_and_throughout_at_no_strength():
    control, treated = simulate_steps(build_setup(strength=3.0), 50).frame.history.swapaxes(0, 1)
    assert (control[:35] == treated[:35]).all() and (control[35:] != treated[35:]).any()
    control, treated = simulate_steps(build_setup(strength=0.0), 50).frame.history.swapaxes(0, 1)
    assert (control == treated).all()


def test_a_slider_with_nothing_to_move_says_why():
    assert build_file_setup().sliders["homophily"].format_value(0) == "this network has none to set"
    assert Setup.from_scenario(load_small_scenario("baseline")).sliders["strength"].disabled_reason


def test_a_name_cannot_steer_the_downloads_path_or_contents():
    setup = build_setup({"name": "../x\nseed = 5"})
    Path(setup.file_name).write_text(setup.format_file(), encoding="utf-8")
    assert (setup.file_name, abm.load_scenario(setup.file_name).seed) == ("x-seed-5-from-app.toml", 1)


@pytest.mark.parametrize("ties", [{}, {"agents.rewire_rate": 0.1}, {"arms.nudge.0.new_ties": 1}])
def test_the_figure_shows_the_frame_and_nothing_of_earlier_ones(ties):
    simulation = simulate_steps(build_setup(ties, strength=3.0), 0)
    first, figure = simulation.frame, DashboardFigure(simulation.setup, simulation.frame, "sceptics")
    for step in range(50):
        if step in (0, 34, 49):
            figure.render_jpeg(simulation.frame)
        simulation.step()
    frame = simulation.frame
    pictures = figure.render_jpeg(frame), DashboardFigure(simulation.setup, first, "sceptics").render_jpeg(frame)
    pixels = [np.asarray(Image.open(BytesIO(picture)))[:600] for picture in pictures]  # the bars' scale only grows
    assert (pixels[0] == pixels[1]).all()
    for arm in (0, 1):
        assert list(figure.trajectories.lines[1][arm].get_ydata()) == list(frame.history[:, arm, 2, 1])
        assert [bar.get_height() for bar in figure.arms[arm].histogram.bars] == list(
            compute_bin_shares(frame.moments[arm])[0]
        )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rewiring", "agents.rewire_rate = 0.05, rules.rewire_to = random"),
        ("forgetting", "agents.forgetting = 0.1, agents.myside = default, world = default evidence"),
    ],
)
def test_a_sweep_opens_at_a_point_near_its_base_with_its_mechanism_enabled(name, expected):
    setup = Setup.from_scenario(abm.load_scenario(name, {"network.size": 100}))
    assert setup.sweep.describe(setup.point_index) == expected


def test_a_sweep_point_is_shown_and_downloaded_as_a_plain_scenario():
    setup = build_setup({"sweep": {"vary": {"agents.forgetting": [0.2, 0.3]}}}, myside=0.3).select_arm("inoculation")
    second_point = setup.select_point(1)
    assert second_point.arm == "inoculation"
    assert second_point.format_file() == build_setup({"agents.forgetting": 0.3}).format_file()


@pytest.fixture
def served_scenarios(monkeypatch):
    """Replace the server, which runs until Ctrl-C, with one that only reports its address."""
    scenarios = []

    def serve_app(scenario, _port, on_ready):
        scenarios.append(scenario)
        on_ready("http://127.0.0.1:8765")

    monkeypatch.setattr(app_command, "serve_app", serve_app)
    return scenarios


@pytest.mark.usefixtures("served_scenarios")
@pytest.mark.parametrize(("options", "expected"), [([], ["http://127.0.0.1:8765"]), (["--no-browser"], [])])
def test_the_command_opens_a_browser_tab_unless_disabled(options, expected, monkeypatch):
    opened_addresses = []
    monkeypatch.setattr(webbrowser, "open", opened_addresses.append)
    assert CliRunner().invoke(app, ["app", *options]).exit_code == 0
    assert opened_addresses == expected


@pytest.mark.parametrize(("override", "expected"), [("agents.rewire_rate=0.3", 0.3), ("steps=160", 0.05)])
def test_a_sweep_does_not_replace_an_overridden_value(override, expected, served_scenarios):
    assert CliRunner().invoke(app, ["app", "rewiring", "--set", override, "--no-browser"]).exit_code == 0
    assert Setup.from_scenario(served_scenarios[0]).scenario.agents.rewire_rate == expected


def test_a_users_file_is_read_once():
    setup = build_file_setup()
    before = simulate_steps(setup, 3).frame.history
    Path("net.gml").write_text("changed")
    assert (
        simulate_steps(setup.move_slider("conformity", 5.0).move_slider("conformity", 2.0), 3).frame.history == before
    ).all()


def test_a_network_too_large_to_show_is_rejected():
    with pytest.raises(abm.InputError, match="5,000,000 agents, and the app shows at most 200,000"):
        Setup.from_scenario(load_small_scenario(**{"network.size": 5_000_000}))


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(app, ["app", "--port", str(port)])
    assert result.exit_code == 2 and f"Port {port} is in use" in result.stderr


def test_without_the_extra_the_command_says_what_to_install(monkeypatch):
    monkeypatch.setattr(server, "REQUIRED_PACKAGES", ("a-package-that-is-not-installed",))
    result = CliRunner().invoke(app, ["app"])
    assert result.exit_code == 2 and 'pip install ".[app]"' in result.stderr


def test_the_selected_claim_and_ranking_give_the_numbers_of_the_download():
    setup = replace(Setup.from_scenario(abm.load_scenario(CLAIMS_AND_FEED)), claim="hoax", ranking="diverse")
    setup = setup.move_slider("myside", 2.0)
    Path("download.toml").write_text(setup.format_file(), encoding="utf-8")
    results, frame = abm.run("download.toml", jobs=1), simulate_steps(setup, 12).frame
    assert results.scenario.feed.ranking == "diverse"
    assert results.scenario.select_claim("hoax").get_trait("left", "myside") == 0.4
    expected = select_rows(results.timeseries, arm="friction", replicate=0, claim="hoax", group="right")
    names = [*SHOWN_MEASURES, "false_exposure", "cross_group_exposure", "issue_alignment"]
    np.testing.assert_array_equal(frame.history[:, 1, 2], expected[names])
    assert frame.moments[0].scenario.claim == "hoax"
    assert DashboardFigure(setup, frame, "all").render_jpeg(frame).startswith(b"\xff\xd8")


def test_a_ranking_adds_a_feed_to_a_scenario_without_one():
    setup = build_setup()
    assert (setup.rankings[:2], setup.scenario.feed) == ([None, "random"], None)
    assert replace(setup, ranking="popular").scenario.feed.ranking == "popular"


@pytest.mark.filterwarnings("ignore::abm.errors.ScenarioWarning")
def test_a_reshare_limit_does_not_act_at_strength_zero():
    setup = Setup.from_scenario(abm.load_scenario(CLAIMS_AND_FEED)).move_slider("strength", 0.0)
    control, treated = simulate_steps(setup, 12).frame.history.swapaxes(0, 1)
    assert (control == treated).all()


@pytest.mark.filterwarnings("ignore::abm.errors.ScenarioWarning")
@pytest.mark.parametrize(
    ("belief", "expected"),
    [
        ("myside", ["myside"]),
        ("voter", ["peer_trust"]),
        ("biased_assimilation", ["assimilation_bias", "peer_trust"]),
        ("deffuant", ["confidence_bound", "peer_trust"]),
        ("slider_model", ["confidence_bound"]),
    ],
)
def test_the_sliders_are_those_of_the_belief_model(belief, expected):
    @abm.extend.belief_model
    def slider_model(agent, opinions, weights):
        return agent.confidence_bound

    setup = build_setup({"rules.belief": belief})
    assert list(setup.sliders) == [*expected, "conformity", "homophily", "strength"]
    for trait in set(expected) - {"myside"}:
        maximum = setup.sliders[trait].maximum
        assert setup.move_slider(trait, maximum).scenario.get_trait("sceptics", trait) == maximum


@pytest.mark.filterwarnings("ignore::abm.errors.ScenarioWarning")
@pytest.mark.parametrize("name", ["models", "gateway", "alignment", "prediction", "feeds", "platform"])
def test_a_shipped_study_of_claims_feeds_or_belief_models_opens_with_valid_sliders(name):
    setup = Setup.from_scenario(abm.load_scenario(name, {"network.size": 100}))
    if setup.sweep:
        setup = setup.select_point(len(setup.sweep.points) - 1)
    for arm in setup.base_scenario.arms or [setup.arm]:
        moved = setup.select_arm(arm)
        for key, slider in moved.sliders.items():
            moved = moved if slider.disabled_reason else moved.move_slider(key, slider.maximum)
        assert moved.scenario != setup.base_scenario
    assert np.isfinite(simulate_steps(moved, 2).frame.history[:, :, 0]).all()
