import math
import random
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
from support.scenarios import load_small_scenario, select_rows, start_simulation

import abm
from abm import cognition, extend
from abm.compiler import on_first_compile
from abm.compiler.user_functions import compile_rule


def compute_push(log_odds, myside):
    return math.copysign(math.log((1 + np.exp(myside * abs(log_odds))) / 2), log_odds)


@extend.update_rule
def scale_strength(log_odds, strength, myside, gain=1.0):
    return log_odds + gain * strength + compute_push(log_odds, myside) + 0 * math.sqrt(gain)


@extend.social_utility
def shift_utility(identity_utility, favoured, conformity_utility, agreeing, shift=0.0):
    return cognition.social_utility(identity_utility, favoured, conformity_utility, agreeing) + shift


@extend.intervention
def pull_credence(agents, dose, to=0.9):
    agents.credence += dose * (to - agents.credence)


OWN = {"rules.update": "scale_strength", "rules.social": "shift_utility", "steps": 110}
CONVINCE = {"kind": "custom", "action": "pull_credence", "at": [10], "half_life": 1}
FROZEN = {
    "agents": {"media_share": 0, "forgetting": 0, "prior": 0.3},
    "groups": {"a": {"share": 0.5}, "b": {"share": 0.5}},
}


def test_rules_that_restate_the_built_in_ones_give_the_same_study_on_any_number_of_jobs():
    own = abm.run(load_small_scenario(**OWN), jobs=2)
    pd.testing.assert_frame_equal(own.timeseries, abm.run(load_small_scenario(steps=110)).timeseries, atol=1e-4)
    pd.testing.assert_frame_equal(
        own.timeseries, abm.run(load_small_scenario(**OWN), jobs=1).timeseries, check_exact=True
    )
    assert [(each["kind"], each["name"]) for each in own.provenance["extensions"]] == [
        ("update_rule", "scale_strength"),
        ("social_utility", "shift_utility"),
    ]


def test_parameters_reach_a_rule_without_compiling_again():
    abm.run(load_small_scenario(**OWN))
    with on_first_compile(lambda: pytest.fail("a new parameter value must compile nothing")):
        deaf = abm.run(
            load_small_scenario(**OWN, parameters={"gain": 0}, **{"agents.myside": 0, "arms": {}})
        ).timeseries
    assert select_rows(deaf, group="all", replicate=0)["mean_credence"].std() < 1e-6


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"gain": -1}, "update_rule 'scale_strength' gave NaN"),
        ({"shift": -5}, "social_utility 'shift_utility' gave a negative"),
        ({"gian": 1}, "parameters.gian: no extension .* Did you mean 'gain'"),
    ],
)
def test_a_rule_that_gives_an_invalid_value_stops_the_run(parameters, message):
    with pytest.raises(abm.InputError, match=message):
        abm.run(load_small_scenario(**OWN, parameters=parameters))


def test_the_fast_substitutes_for_maths_agree_with_it():
    @extend.update_rule
    def combine_functions(log_odds, strength, myside):
        powers = myside**strength + log_odds**2 + strength**3 + math.exp(-1000)
        choices = np.clip(log_odds, -1, 2) + np.where(strength > 0, myside, 3)
        return math.tanh(log_odds) + np.log(myside) + math.log(myside, 2) + powers + choices

    rule = compile_rule(combine_functions, [numba.float32] * 3)[0]
    call = numba.njit(lambda x, y, z: rule(x, y, z))
    for values in np.random.default_rng(0).uniform([-7, -2, 0], [7, 2, 1], (50, 3)).astype(np.float32):
        assert call(*values) == pytest.approx(combine_functions(*values.tolist()), rel=1e-5, abs=1e-5)


def test_a_rule_that_cannot_be_compiled_names_its_line():
    @extend.update_rule
    def return_path(log_odds, strength, myside):
        return Path(log_odds)

    with pytest.raises(abm.InputError, match=r"'return_path' cannot be compiled at test_extensions.py, line \d+"):
        abm.run(load_small_scenario(**{"rules.update": "return_path"}))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda log_odds, strength, myside: math.sgn(strength), "no attribute 'sgn'"),
        (lambda log_odds, strength, myside: cognition.myside_update(0.5, 1, myside), "include update_log_odds"),
        (lambda log_odds, strength, myside: strength if myside else None, "must return a number"),
        (lambda log_odds, strength, myside, mode="fast": strength, "mode='fast': a parameter must be a number"),
    ],
)
def test_an_error_in_a_rule_is_named(rule, message):
    extend.update_rule(rule)
    with pytest.raises(abm.InputError, match=message):
        abm.run(load_small_scenario(**{"rules.update": "<lambda>"}))


def test_an_intervention_runs_from_its_delivery_with_a_fading_dose_on_the_reached_only():
    arms = {"told": [CONVINCE | {"groups": ["a"]}]}
    timeseries = abm.run(load_small_scenario("baseline", arms=arms, steps=12, **FROZEN)).timeseries
    a, b = (select_rows(timeseries, arm="told", replicate=0, group=group)["mean_credence"] for group in "ab")
    assert a[[9, 10, 11]].tolist() == pytest.approx([0.3, 0.9, 0.9], abs=1e-5)
    assert b.tolist() == pytest.approx([0.3] * 13, abs=1e-5)


def test_an_intervention_sees_the_state_and_can_set_traits_and_aim_levers():
    seen = []

    @extend.intervention
    def aim_levers(agents, dose):
        seen.append((agents.step, dose, agents.report.mean(), agents.degree.sum() == agents.ties.nnz))
        agents.reached = agents.id < 10
        agents.prior, agents.forgetting = 0.8, 1

    arm = {"kind": "norm_correction", "norm_weight": 1, "action": "aim_levers", "at": [3], "half_life": 1}
    results = abm.run(load_small_scenario("baseline", arms={"aimed": [arm]}, steps=4, replicates=1, **FROZEN), jobs=1)
    support = select_rows(results.timeseries, arm="aimed", group="all")["public_support"]
    assert sorted(set(seen)) == [(3, 1, support[2], True), (4, 0.5, support[3], True)]
    assert select_rows(results.agents, arm="aimed")["credence"].tolist() == pytest.approx([0.8] * 10 + [0.3] * 110)
    assert select_rows(results.agents, arm="control")["credence"].tolist() == pytest.approx([0.3] * 120)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("agents.credence = 2", "set credence to 2: must be from 0 to 1"),
        ("agents.myside[0] = float('nan')", "set myside to nan"),
        ("agents.credance = 1", "plugin.py, line 4.*Did you mean 'credence'"),
        ("agents.report[0] = True", "read-only"),
        ("agents.rewire_rate = 1", "set rewire_rate, which the scenario does not use"),
        ("agents.reached = agents.degree.argsort()", "True or False for each agent"),
        ("return agents.credence / 2", "returned a value, which has no effect"),
    ],
)
def test_a_faulty_intervention_gets_a_clear_message(code, message):
    Path("plugin.py").write_text(f"import abm\n@abm.extend.intervention\ndef faulty(agents, dose):\n    {code}\n")
    extend.load_plugin("plugin.py")
    with pytest.raises(abm.InputError, match=message):
        abm.run(load_small_scenario(arms={"faulty": [CONVINCE | {"action": "faulty"}]}))


def test_only_the_plugin_option_runs_code_and_results_open_without_it():
    Path("mine.py").write_text(
        "import abm\n@abm.extend.intervention\ndef mine(agents, dose):\n    agents.credence = 1\n"
    )
    Path("study.toml").write_text('steps = 3\nreplicates = 2\n[[arms.a]]\nkind = "custom"\nat = 1\naction = "mine"\n')
    line = [sys.executable, "-m", "abm", "run", "study.toml", "--no-figures", "--out", "out"]
    refused = subprocess.run(line, capture_output=True, text=True)
    assert (refused.returncode, "--plugin" in refused.stderr) == (2, True)
    subprocess.run([*line, "--plugin", "mine.py"], check=True, capture_output=True)
    assert select_rows(abm.load_results("out").effects, group="all", measure="private_support")["effect"][0] > 0.2


def test_a_run_with_no_extension_compiles_nothing():
    study = "abm.run(abm.load_scenario('baseline', {'steps': 2, 'replicates': 1, 'agents.rewire_rate': 0.1}))"
    abm.run(load_small_scenario(**OWN))
    exec(study)
    script = f"import abm.compiler\nwith abm.compiler.on_first_compile(lambda: print('compiled')):\n    {study}"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b""


def run_cell(code, names=None):
    """Like a notebook's cell: code without a file, whose names later cells can change."""
    names = {"__name__": "__main__"} if names is None else names
    exec(code, names)
    return names


CELL = """
import abm
GAIN = 0.0
def heard(strength):
    return GAIN * strength
@abm.extend.update_rule
def deaf(log_odds, strength, myside):
    return log_odds + heard(strength)
"""


def test_a_rule_is_compiled_again_just_if_something_that_it_uses_has_changed():
    def run_rule():
        traits = {"prior": 0.5, "media_share": 1, "false_share": 1, "discernment": 0}
        world = {"truth": False, "false_strength": 1}
        simulation = start_simulation(
            abm.load_scenario({"rules": {"update": "deaf"}, "agents": traits, "world": world})
        )
        simulation.take_steps(1)
        return simulation.context.composition, 1 + simulation.get_values("log_odds", 0)

    names = run_cell(CELL)
    first, result = run_rule()
    assert result == 1
    run_cell("GAIN = 2.0", names)
    assert run_rule()[1] == 3
    run_cell("def heard(strength):\n    return -GAIN * strength", names)
    assert run_rule()[1] == -1
    run_cell("\n\n" + CELL, names)
    assert run_rule()[0] is first


USES = """
import abm, dataclasses, functools, networkx as nx, numpy as np
from scipy import stats
@dataclasses.dataclass
class Settings:
    level: float = 0.9
    def twice(self):
        return 2 * self.level
def times(factor):
    return lambda x: factor * x
settings, scale, TABLE, NAMES, WEIGHTS = Settings(), times(5), {"a": [6]}, {"x", "y", "z"}, np.array([7.0])
@functools.cache
def cached():
    return 8
@abm.extend.measure
def uses(agents, default=3):
    nx.path_graph(2), stats.norm.cdf(0)
    return settings.twice() + scale(cached()) + sum(WEIGHTS[0] + TABLE["a"][0] for name in NAMES)
"""


def test_a_notebooks_function_has_one_hash_in_every_session_until_anything_that_it_uses_changes():
    def compute_sha256(code):
        run_cell(code)
        return extend.find_extension("measure", "uses").sha256

    script = USES + "uses(None)\nprint(abm.extend.find_extension('measure', 'uses').sha256)"
    elsewhere = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, text=True)
    assert compute_sha256(USES) == elsewhere.stdout.strip()
    edits = ["0.9", "return 2", "times(5", "[6", "7.0", "return 8", "default=3"]
    assert compute_sha256(USES) not in [compute_sha256(USES.replace(old, old + "1")) for old in edits]


def test_a_plugins_rule_can_call_into_a_module_beside_it(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("mine").mkdir()
    Path("mine/beside.py").write_text("def scaled(x, by=3):\n    return by * x\n")
    Path("mine/plugin.py").write_text(
        "import abm, beside\n@abm.extend.update_rule\n"
        "def tripled(log_odds, strength, myside, *, plus=1):\n    return beside.scaled(strength) + plus\n"
    )
    extend.load_plugin("mine/plugin.py")
    rule = compile_rule(extend.find_extension("update_rule", "tripled").function, [numba.float32] * 4)[0]
    assert numba.njit(lambda x: rule(x, x, x, x))(np.float32(2)) == 8
    del sys.modules["beside"]


@pytest.mark.parametrize(
    "function",
    [
        lambda strength, log_odds, myside: 0,
        lambda log_odds, strength, discount=3: 0,
        lambda log_odds, strength: 0,
        lambda log_odds, strength, *, myside: 0,
        lambda log_odds, strength, myside, **more: 0,
    ],
)
def test_arguments_that_would_get_each_others_values_are_refused(function):
    with pytest.raises(abm.InputError, match=r"function of \(log_odds, strength, myside\).* takes \("):
        extend.update_rule(function)


SHARED = np.random.default_rng(1)


@pytest.mark.parametrize("draw", [lambda: np.random.normal(), lambda: random.random(), lambda: SHARED.random()])
def test_a_global_random_generator_is_refused(draw):
    @extend.intervention
    def noisy(agents, dose):
        agents.credence = draw()

    with pytest.raises(abm.InputError, match=r"'noisy' uses a global random generator.*agents\.rng"):
        load_small_scenario(arms={"noisy": [CONVINCE | {"action": "noisy"}]})


def test_an_interventions_random_draws_are_shared_by_arms_and_its_dose_is_renewed_by_each_delivery():
    seen = []

    @extend.intervention
    def record_dose(agents, dose, count=1):
        if agents.replicate:  # the first has further calls, which check that it repeats
            seen.append((dose, *agents.rng.random(count)))

    arm = [CONVINCE | {"action": "record_dose", "at": [1, 3]}]
    abm.run(
        load_small_scenario("baseline", arms={"a": arm, "b": arm}, steps=4, replicates=3, parameters={"count": 2}),
        jobs=1,
    )
    by_replicate_arm_and_step = np.reshape(seen, (2, 2, 5, 3))[:, :, 1:]  # the reach table previews the first step
    assert (by_replicate_arm_and_step[..., 0] == [1, 0.5, 1, 0.5]).all()
    assert (by_replicate_arm_and_step[:, 0] == by_replicate_arm_and_step[:, 1]).all()
    assert len(np.unique(by_replicate_arm_and_step[..., 1:])) == 2 * 4 * 2


def test_integer_exponents_and_casts_work_in_a_rule():
    digits = 3

    @extend.update_rule
    def use_conversions(log_odds, strength, myside):
        return 10**-digits + float(log_odds > 0) + np.clip(strength, None, 3) + np.clip(myside, a_min=2, a_max=4)

    rule = compile_rule(use_conversions, [numba.float32] * 3)[0]
    assert numba.njit(lambda *values: rule(*values))(*np.float32([1, 5, 0])) == pytest.approx(6.001)


def test_a_librarys_unseeded_generator_is_refused():
    import networkx as nx

    @extend.network_generator
    def ring(size, mean_degree, rng, seeded=0):
        return nx.watts_strogatz_graph(size, mean_degree, 0.2, seed=rng if seeded else None)

    @extend.measure
    def sample_credences(agents):
        return pd.Series(agents.credence).sample(5).mean()

    @extend.intervention
    def randomize_credences(agents, dose):
        agents.credence = np.random.default_rng().random(len(agents))

    network = {"kind": "custom", "generator": "ring", "size": 100}
    assert abm.run(load_small_scenario(network=network, parameters={"seeded": 1})).provenance["network"]["ties"] == 500
    arms = {"jolted": [{"kind": "custom", "action": "randomize_credences", "at": [5]}]}
    for changes in ({"network": network}, {"record.measures": ["sample_credences"]}, {"arms": arms}):
        with pytest.raises(abm.InputError, match="gave two results for the same arguments"):
            abm.run(load_small_scenario(**changes))


def test_the_reached_are_those_whom_an_intervention_picks():
    @extend.intervention
    def in_turn(agents, dose):
        agents.reached = (agents.id < 7) if agents.step == 10 else (agents.id == 20)

    arms = {"picky": [{"kind": "custom", "action": "in_turn", "at": [10], "coverage": 0.5}]}
    results = abm.run(load_small_scenario("baseline", arms=arms))
    assert set(select_rows(results.reach, group="all", reached=True)["agents"]) == {7}
    assert sorted(select_rows(results.agents, arm="picky", reached=True)["id"]) == [*range(7), 20]


def test_a_range_gives_whole_numbers_to_a_parameter_annotated_as_one():
    @extend.measure
    def average_highest(agents, count: int = 5, scale=1):
        return scale * np.sort(agents.credence)[-count:].mean()

    spans = {f"parameters.{name}": {"low": 1, "high": 4, "count": 3} for name in ("count", "scale")}
    points = abm.sweep(
        load_small_scenario("baseline", **{"record.measures": ["average_highest"], "steps": 2}), spans
    ).points
    assert (set(points["parameters.count"]), set(points["parameters.scale"])) == ({1, 2, 4}, {1, 2.5, 4})


def test_export_takes_the_plugin_that_drew_the_network():
    code = "import abm\n@abm.extend.network_generator\ndef pair(size, mean_degree, rng):\n    return [(0, 1)]"
    Path("own.py").write_text(code, encoding="utf-8")
    extend.load_plugin("own.py")
    abm.run({"network": {"kind": "custom", "generator": "pair", "size": 20}, "steps": 2}, out="out", figures=False)
    command = [sys.executable, "-m", "abm", "export", "out", "net.gexf", "--plugin", "own.py"]
    assert "20 agents and 1 ties" in subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize("edit", [lambda ties: ties.data.fill(2), lambda ties: ties.resize(3, 3)])
def test_an_edit_of_the_ties_is_refused(edit):
    @extend.intervention
    def edit_ties(agents, dose):
        edit(agents.ties)

    with pytest.raises(abm.InputError, match=r"changed agents\.ties, which is read only"):
        abm.run(load_small_scenario(arms={"edit": [CONVINCE | {"action": "edit_ties"}]}))


@pytest.mark.parametrize("reasoner", ["decision", "motivated"])
def test_a_credence_set_beside_a_prior_is_kept(reasoner):
    @extend.intervention
    def set_prior(agents, dose):
        agents.credence = agents.prior = 0.8

    arms = {"convert": [CONVINCE | {"action": "set_prior"}]}
    changes = {"groups.a.reasoner": reasoner, "agents.conformity_utility": 0, "steps": 10, "arms": arms}
    agents = abm.run(abm.load_scenario(FROZEN, {"network.size": 50, "replicates": 1} | changes)).agents
    np.testing.assert_allclose(select_rows(agents, arm="convert")["credence"], 0.8, atol=1e-6)
