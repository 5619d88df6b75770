import runpy

import numpy as np
import pytest
from support.scenarios import ROOT, start_simulation

import abm
from abm.model import LEVERS, TRAITS, acts_under_belief
from abm.model.beliefs import BELIEF_MODELS

# Every optional trait is in use, and every lever has something to act on.
SOCIETY = {
    "network": {"size": 200, "homophily": 0.6},
    "feed": {},
    "agents": dict.fromkeys(TRAITS, 0.3) | {"prior": TRAITS["prior"].default, "silence_utility": 0.25},
    "groups": {"a": {"share": 0.5, "favours": True}, "b": {"share": 0.5, "favours": False}},
    "campaigns": {"doubt": 0.5, "false_consensus": 0.3, "identity_threat": 1},
}


def test_the_table_in_the_docs_is_what_the_components_generate():
    script = runpy.run_path(str(ROOT / "docs" / "write_belief_table.py"))
    assert script["build_table"]() in script["PAGE"].read_text(encoding="utf-8"), "Run docs/write_belief_table.py."


@pytest.mark.filterwarnings("ignore::abm.ScenarioWarning")
@pytest.mark.parametrize("belief", BELIEF_MODELS)
def test_a_trait_or_lever_moves_credences_if_and_only_if_the_table_says_so(belief):
    options = {"kind": "custom", "at": 1, "ranking": "diverse", "label_delay": 0}
    arms = {name: options | {name: 0.9} for name in LEVERS}

    def compute_log_odds(arm, overrides):
        simulation = start_simulation(abm.load_scenario(SOCIETY, {"rules.belief": belief} | overrides), arm)
        simulation.take_steps(12)
        return simulation.get_values("log_odds")

    changed = {name: compute_log_odds("control", {f"agents.{name}": 0.8}) for name in TRAITS}
    changed |= {name: compute_log_odds(name, {f"arms.{name}": arm}) for name, arm in arms.items()}
    control = compute_log_odds("control", {})
    acting = [name for name, log_odds in changed.items() if not np.array_equal(log_odds, control)]
    assert acting == [name for name in changed if acts_under_belief(name, belief)]
