import math
import re
from pathlib import Path

import pytest

import abm

NUDGE = {"kind": "accuracy_nudge", "at": [1]}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"stepz": 1}, "stepz is not a setting here. Did you mean 'steps'?"),
        ({"agents.mysid": 0}, "agents.mysid is not a setting here. Did you mean 'myside'?"),
        ({"network.Size": 5}, "network.Size is not a setting here. Did you mean 'size'?"),
        ({"groups.sceptics.favors": True}, "groups.sceptics.favors is not a setting here. Did you mean 'favours'?"),
        ({"arms.nudge.0.covrage": 1}, "arms.nudge.0.covrage is not a setting here. Did you mean 'coverage'?"),
        ({"agents.prior.maen": 1}, "agents.prior.maen is not a setting here. Did you mean 'mean'?"),
        ({"arms.nudge.0.kind": "innoculation"}, "kind = \"innoculation\" is unknown. Did you mean 'inoculation'?"),
        ({"network.kind": "block"}, "network.kind = \"block\" is unknown. Did you mean 'blocks'?"),
        ({"agents.prior": {"mean": 0.5}}, "agents.prior.dist is missing. Allowed: beta, uniform, normal."),
        ({"agents.myside": 1}, "agents.myside = 1: must be at least 0 and below 1."),
        ({"groups.sceptics.myside": 1}, "groups.sceptics.myside = 1: must be at least 0 and below 1."),
        ({"agents.myside": {"dist": "uniform", "low": 0, "high": 2}}, "draws values from 0 to 2"),
        ({"agents.myside": {"dist": "uniform", "low": 0.5, "high": 0.1}}, "myside.high = 0.1: must be above low"),
        ({"agents.forgetting": math.nan}, "agents.forgetting = NaN: must be from 0 to 1."),
        ({"arms.nudge.0.half_life": math.nan}, "half_life = NaN"),
        ({"world.evidence": math.inf}, "world.evidence = Infinity: must be above 0 and at most 100."),
        ({"agents.accuracy_utility": 0}, "accuracy_utility = 0: must be above 0"),
        ({"agents.prior": "high"}, 'agents.prior = "high": must be a number, or a distribution'),
        ({"steps": True}, "steps = true: must be a number from 1"),
        ({"steps": 1.5}, "steps = 1.5: must be an integer"),
        ({"groups.sceptics.share": 0.4}, "(believers 0.5, sceptics 0.4) sum to 0.9, not 1."),
        ({"groups.sceptics": {}}, "groups.sceptics.share is missing"),
        ({"network.size": 1}, "leaves the group empty"),
        ({"groups.sceptics.match": [1]}, "groups.sceptics.match is for a network from a file"),
        ({"network": {"path": "x.gml"}}, "groups.believers.share is for a generated network"),
        ({"campaigns.0.groups": ["skeptics"]}, "campaigns.0.groups: there is no group 'skeptics'. Did you mean"),
        ({"arms.nudge.0.groups": ["x"]}, "arms.nudge.0.groups: there is no group 'x'"),
        ({"arms.control": [NUDGE]}, "arms.control: 'control' names the arm with no intervention"),
        ({"groups": {"all": {}}}, "groups.all: 'all' names the whole society"),
        ({"arms.nudge.0.at": [35, 151]}, "the delivery at step 151 comes after the last step, steps = 150."),
        ({"arms.nudge.0.at": [0]}, "arms.nudge.0.at.0 = 0: must be from 1"),
        ({"arms.nudge.0.at": []}, "arms.nudge.0.at = []: must not be empty."),
        ({"arms.nudge": [{"at": [1]}]}, 'arms.nudge.0.kind is missing. A named set of lever values. Allowed: "acc'),
        ({"network.steps": 5}, "network.steps is not a setting here. It belongs in the top level"),
        ({"agents.reasoner": "both"}, "agents.reasoner is not a setting here. It belongs in [groups.NAME]."),
        ({"arms": [NUDGE]}, "as in [[arms.nudge]]"),
        ({"campaigns.0.end": 10}, "campaigns.0.end = 10: must be at least start = 40."),
        ({"window": [100, 40]}, "window = [100, 40]: must be [first, last]"),
        ({"steps": 50}, "window = [40, 100]: must be [first, last] with first <= last <= steps = 50."),
        ({"network.size": 10**12}, "must be from 1 to 50,000,000"),
        ({"network.size": 10**7, "network.mean_degree": 1000}, "the limit is 500,000,000"),
        ({"steps": 10**6, "replicates": 10**6}, "rows of results; the limit is"),
        ({"format": 3, "novelty": 1}, "format = 3: this release reads up to 2. Upgrade abm."),
        ({"arms.nuge.0.coverage": 1}, "there is no arm 'nuge'. Did you mean 'nudge'?"),
        ({"groups.skeptics.prior": 1}, "there is no group 'skeptics'. Did you mean 'sceptics'?"),
        ({"arms.nudge.1.coverage": 1}, "'1' is not a valid index"),
        ({"steps.more": 1}, "cannot set 'more' inside the single value 150"),
    ],
)
def test_error_names_key_value_and_allowed_values(overrides, message):
    with pytest.raises(abm.InputError, match=re.escape(message)) as error:
        abm.load_scenario("conspiracy", overrides)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"steps = 1\nseed = \n", r"s\.toml is not valid TOML.*line 2"),
        (rb'path = "C:\Users"', r'path = "C:.Users"`. Write a path with /'),
        (b"steps = 5\nagents.myside = 20%", r"myside = 20%`. Write numbers as 0.2"),
        (b"world.truth = True", "true and false in lower case"),
        (b"", r"s\.toml holds no settings"),
        (b"steps = 0\nseed = -1", r"s\.toml: steps = 0.*\ns\.toml: seed = -1"),
    ],
)
def test_error_names_invalid_file(content, message):
    Path("s.toml").write_bytes(content)
    with pytest.raises(abm.InputError, match=message):
        abm.load_scenario("s.toml")


def test_error_names_non_breaking_space():
    Path("s.toml").write_text("steps\u00a0= 10", encoding="utf-8")
    with pytest.raises(abm.InputError, match="a space that is not a plain one"):
        abm.load_scenario("s.toml")
