"""A small study of each kind, with awkward names."""

from functools import cache

import pandas as pd

import abm

ODD = "$5 & <b>up</b>_x {{1+1}}"
BRIEF = {"steps": 12, "replicates": 4, "network": {"size": 80}}
TARGETS = pd.DataFrame({"step": [4, 12], "measure": "polarization", "value": [0.1, 0.15], "standard_error": 0.05})
RANGES = {"agents.forgetting": (0.05, 0.3)}
NAMED = BRIEF | {
    "name": ODD,
    "description": f"Is {ODD} so?",
    "groups": {ODD: {"share": 0.5, "favours": True}, "b": {"share": 0.5}},
    "arms": {ODD: {"kind": "reassurance", "at": 3, "groups": ODD, "coverage": 0.5}},
}
STUDIES = {
    "run": lambda: abm.run(NAMED, jobs=1),
    "sweep": lambda: abm.sweep(NAMED, {"agents.conformity_utility": [1, 5]}, jobs=1),
    "sensitivity": lambda: abm.sensitivity(NAMED | {"replicates": 1}, RANGES, samples=4, groups=ODD, jobs=1),
    "calibration": lambda: abm.calibrate(NAMED | {"replicates": 2}, TARGETS, RANGES, trials=40, jobs=1),
    "power": lambda: abm.estimate_power(
        NAMED, measure="brier", sample_sizes=[20, 40], assignments=["individual", "cluster"], experiments=4, jobs=1
    ),
}


@cache
def get_study(kind):
    return STUDIES[kind]()
