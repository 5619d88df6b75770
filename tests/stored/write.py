"""Write a tiny study of each kind in the current results format. An existing directory is never replaced."""

from pathlib import Path

import pandas as pd

import abm
from abm.results.provenance import RESULTS_FORMAT

HERE = Path(__file__).parent
POLL = {"kind": "norm_correction", "at": 2}
TINY = {"name": "stored", "steps": 4, "replicates": 2, "network": {"size": 30}, "arms": {"poll": POLL}}
TINY |= {"agents": {"conformity_utility": 3}}
ON_A_FILE = {
    "name": "stored",
    "steps": 6,
    "replicates": 2,
    "network": {"path": HERE / "format-1" / "net.gml", "group_by": "side", "direction": "listens_to"},
    "groups": {"left": {"favours": True}, "right": {"favours": False, "reasoner": "both"}},
    "campaigns": {"start": 2, "groups": "right", "false_consensus": 0.5},
    "arms": {"poll": POLL | {"at": 3, "coverage": 0.8}},
}
WITH_CLAIMS = TINY | {
    "claims": {"vaccine": {}, "hoax": {"truth": False, "links": {"vaccine": -0.5}}},
    "feed": {},
    "groups": {"left": {"share": 0.5}, "right": {"share": 0.5, "false_share": 0.3}},
    "arms": {"poll": POLL | {"coverage": 0.5, "claims": "hoax"}},
    "record": {"cascades": True, "snapshots": [2]},
}
OPTIONS = [{"kind": "inoculation", "cost": 2, "at": [1, 3]}, {"kind": "friction", "cost": 5, "at": 2}]
WITH_BUDGET = TINY | {
    "campaigns": {"false_share": 0.5},
    "optimization": {"budget": 12, "minimize": "false_posts", "confirmation_replicates": 4, "options": OPTIONS},
}
TARGETS = pd.DataFrame({"step": [2, 4], "measure": "mean_credence", "value": [0.51, 0.52], "standard_error": 0.02})


def build_options(name):
    return {"out": HERE / name.format(f"format-{RESULTS_FORMAT}"), "figures": False}


if __name__ == "__main__":
    abm.run(ON_A_FILE, **build_options("{}/results"))
    abm.run(WITH_CLAIMS, **build_options("claims-{}"))
    abm.sweep(
        TINY, {"arms.poll.0.coverage": [0.5, 1]}, measures="public_support", groups="all", **build_options("sweep-{}")
    )
    ranges = {"agents.media_share": (0.1, 0.9)}
    abm.sensitivity(TINY, ranges, samples=4, measures="mean_credence", levels=True, **build_options("sensitivity-{}"))
    abm.analyze_robustness(
        TINY | {"agents": {"prior": 0.6, "initial_norm": 0.1, "norm_learning_rate": 0.1}},
        {"arms.poll.0.norm_weight": [0, 0.9], "rules.payoff": ["if_true", "always"]},
        draws=30,
        measures="perceived_support",
        groups="all",
        **build_options("robustness-{}"),
    )
    abm.calibrate(TINY, TARGETS, ranges, trials=40, **build_options("calibration-{}"))
    design = {"measure": "public_support", "sample_sizes": [10, 20], "assignments": ["individual", "cluster"]}
    abm.estimate_power(
        TINY | {"network": {"size": 30, "mean_degree": 3}}, **design, experiments=3, **build_options("power-{}")
    )
    abm.optimize_interventions(WITH_BUDGET, **build_options("optimization-{}"))
