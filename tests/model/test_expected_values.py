"""`expected/` holds means and standard deviations over 100 replicates of a separate NumPy implementation."""

import numpy as np
import pandas as pd
import pytest
from support.scenarios import ROOT

import abm

EXPECTED = ROOT / "tests" / "expected"
REPLICATES = 100


@pytest.mark.filterwarnings("ignore:Arm .* cannot have any effect")
@pytest.mark.parametrize("name", sorted(path.stem for path in EXPECTED.glob("*.csv")))
def test_every_row_is_met_within_sampling_error(name):
    expected = pd.read_csv(EXPECTED / f"{name}.csv")
    keys = [key for key in ("arm", "step", "claim", "group") if key in expected]
    expected = expected.set_index([*keys, "measure"])
    series = abm.run(abm.load_scenario(EXPECTED / f"{name}.toml", {"replicates": REPLICATES})).timeseries
    series = series[series["step"].isin(expected.index.unique("step"))].astype(
        {key: str for key in keys if key != "step"}
    )
    long = series.melt(["replicate", *keys], var_name="measure")
    ours = long.groupby(expected.index.names)["value"].agg(["mean", "std"]).reindex(expected.index)
    error = np.sqrt(expected["sd"] ** 2 / expected["n"] + ours["std"] ** 2 / REPLICATES)
    met = (ours["mean"] - expected["mean"]).abs() <= np.maximum(4.5 * error, 0.001)
    assert met.all(), expected[~met].assign(ours=ours["mean"])


@pytest.mark.parametrize(
    ("overrides", "polarization"),
    [
        ({"agents.myside": 0, "agents.identity_utility": 0, "agents.conformity_utility": 0}, 0.19),
        ({"agents.myside": 0}, 0.29),
        ({"agents.identity_utility": 0, "agents.conformity_utility": 0}, 0.45),
        ({"network.homophily": 0.5}, 0.30),
        ({"network.homophily": 0.98}, 0.67),
    ],
)
def test_what_baseline_polarization_depends_on(overrides, polarization):
    series = abm.run(abm.load_scenario("baseline", overrides)).timeseries
    assert series.query("step == 150 and group == 'all'")["polarization"].mean() == pytest.approx(
        polarization, abs=0.02
    )
