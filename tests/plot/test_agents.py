"""The distribution, the network and the animation."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from support.scenarios import build_test_context, load_small_scenario, select_rows, write_gml

import abm
from abm import plot
from abm.plot.agents.network_layout import compute_layout
from abm.plot.agents.network_view import NetworkView
from abm.plot.agents.opinions import Opinions, find_falsifiers
from abm.plot.layout.colours import CREDENCE

MIXED = {"agents.silence_utility": 1.6, "groups.sceptics.committed": 0.1, "record.snapshots": [0, 70, 150]}


@pytest.fixture(scope="module")
def results():
    return abm.run(load_small_scenario(replicates=1, **MIXED))


def get_mark_positions(layer):
    return set(map(tuple, layer.get_offsets().tolist()))


def test_the_distribution_is_the_histogram_of_the_uncommitted_at_each_snapshot(results):
    (mesh,) = plot.distribution(results, arms="nudge", groups="sceptics").axes[0].collections
    for column, step in zip(mesh.get_array().T, [0, 70, 150], strict=True):
        rows = select_rows(results.snapshots, arm="nudge", group="sceptics", step=step, committed=False)
        np.testing.assert_allclose(column, np.histogram(rows["credence"], 20, (0, 1))[0] / len(rows))


def test_falsifiers_the_silent_and_the_committed_are_marked_as_the_measures_count_them(results):
    figure = plot.network(results, arm="nudge", step=70)
    table, measured = plot.numbers(figure), select_rows(results.timeseries, arm="nudge", group="all", step=70)
    free = table[~table["committed"]]
    assert free["falsifier"].mean() == pytest.approx(measured["falsification"][0]) and free["falsifier"].any()
    assert free["silent"].mean() == pytest.approx(measured["silence"][0]) and free["silent"].any()
    for axes in figure.axes[:2]:
        *_, committed, falsifiers = axes.collections
        assert get_mark_positions(falsifiers) == set(map(tuple, table.loc[table["falsifier"], ["x", "y"]].to_numpy()))
        assert len(get_mark_positions(committed)) == 6
    plain = free[~free["falsifier"]]
    private, public = (axes.collections[1].get_facecolors() for axes in figure.axes[:2])
    np.testing.assert_allclose(private, CREDENCE(plain["credence"]))
    said = np.where(plain[["silent"]], 1, CREDENCE(plain["report"].astype(float)))
    np.testing.assert_allclose(public, said)


def test_agents_of_a_file_keep_their_ids_and_can_be_given_positions():
    sides = {30: "b", 10: "a", 40: "b", 20: "a"}
    network = {"kind": "file", "path": write_gml(sides, [(30, 10), (10, 20)], directed=False), "group_by": "side"}
    groups = {name: {"match": [name]} for name in "ab"}
    results = abm.run({"network": network, "groups": groups, "steps": 4, "replicates": 1})
    figure = plot.network(results, positions={name: (name, name % 20) for name in sides})
    table = plot.numbers(figure)
    assert list(table["x"]) == list(table["id"]) == list(sides) and list(table["group"]) == list(sides.values())
    np.testing.assert_allclose(table["credence"], results.agents["credence"])
    assert {tuple(sorted(tie[:, 0])) for tie in figure.axes[0].collections[0].get_segments()} == {(10, 30), (10, 20)}
    with pytest.raises(abm.InputError, match="none for 10"):
        plot.network(results, positions={30: (0, 0)})


def test_a_large_network_is_pooled_into_cells_that_add_up_to_the_measures():
    results = abm.run(load_small_scenario(replicates=1, arms={}, **MIXED, **{"network.size": 6000}))
    cells, measured = (
        plot.numbers(plot.network(results, step=70)),
        select_rows(results.timeseries, group="all", step=70),
    )
    assert len(cells) < 600 and cells["agents"].sum() == 6000
    free = cells["agents"] * (1 - cells["committed"])
    for name in ("mean_credence", "falsification", "silence"):
        assert (cells[name] * free).sum() / free.sum() == pytest.approx(measured[name][0], abs=1e-6)
    assert (cells.loc[cells["x"] < 0, "committed"] == 0).all()


@pytest.mark.parametrize(("kind", "size"), [("lattice", 900), ("small_world", 900), ("small_world", 60)])
def test_tied_agents_lie_near_each_other_and_none_on_another(kind, size):
    network = build_test_context(abm.load_scenario({"network": {"kind": kind, "size": size}})).network
    xy, ties = compute_layout(network).xy, network.listens.tocoo()
    distances = np.linalg.norm(xy[:, np.newaxis] - xy, axis=2)
    assert distances[ties.row, ties.col].mean() < 0.45 * distances.mean()
    assert (distances == 0).sum() == size
    np.testing.assert_array_equal(xy, compute_layout(network).xy)


def test_a_view_takes_new_arrays_without_accumulating_marks():
    axes, network = Figure().subplots(), build_test_context(load_small_scenario()).network
    view, no = NetworkView(axes, None, network), np.zeros(120, bool)
    for credence in (0.2, 0.9):
        view.show(Opinions(np.full(120, credence), no, no, no))
    assert [len(each.get_offsets()) for each in axes.collections[1:]] == [0, 0, 120]
    assert not find_falsifiers(Opinions(np.full(120, 0.5), no, no, no)).any()


def test_the_gif_has_a_different_frame_for_each_snapshot(results):
    gif, _ = plot.save(animation := plot.animation(results, width="single"), "animation.gif", csv=True)
    with Image.open(gif) as frames:
        assert frames.n_frames == 3
    table, measured = plot.numbers(animation), select_rows(results.timeseries, arm="control", group="all")
    np.testing.assert_allclose(table.groupby("step")["falsifiers"].sum(), measured["falsification"][[0, 70, 150]])


def test_what_was_not_kept_is_named_with_the_setting_that_keeps_it(results):
    with pytest.raises(abm.InputError, match=r"step 71, only of 0, 70, 150.*record\.snapshots"):
        plot.network(results, step=71)
    with pytest.raises(abm.InputError, match=r"replicate 1.*record\.agent_replicates"):
        plot.distribution(results, replicate=1)
    assert "distribution" not in plot.available(replace(results, snapshots=results.snapshots[:0]))
