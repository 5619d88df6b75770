"""The directories in `stored`, which `stored/write.py` wrote: intact, damaged and edited."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.scenarios import ROOT

import abm
from abm.api import RESULT_TYPES
from abm.results.provenance import RESULTS_FORMAT

STORED = ROOT / "tests" / "stored"
DIRECTORIES = ["format-1/results", "sweep-format-1", "sensitivity-format-1", "calibration-format-1"]
RUN, SWEEP = DIRECTORIES[:2]
DIRECTORIES += [name.replace("format-1", "format-2") for name in DIRECTORIES]
DIRECTORIES += ["robustness-format-2", "power-format-2", "optimization-format-2"]
DIRECTORIES += [CLAIMS := "claims-format-2"]


def copy_stored(directory):
    return shutil.copytree(STORED / directory, Path("old"))


def load_all_tables(directory):
    results = abm.load_results(directory)
    names = {path.stem for path in directory.iterdir() if path.suffix in (".csv", ".parquet")}
    return {name: getattr(results, name) for name in names | ({"replicates"} if "best" in names else set())}


def assert_refused(directory, message):
    with pytest.raises(abm.InputError, match=message) as error:
        load_all_tables(directory)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_every_table_opens_complete_with_any_line_ends(directory):
    directory = copy_stored(directory)
    for path in [*directory.glob("*.csv"), *directory.glob("*.toml"), *directory.glob("*.json")]:
        path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    for name, table in load_all_tables(directory).items():
        csv = directory / f"{name}.csv"
        raw = pd.read_csv(csv) if csv.exists() else pd.read_parquet(csv.with_suffix(".parquet"))
        numbers = raw.dropna(axis=1, how="all").select_dtypes("number")
        assert len(table) and set(raw.columns) <= set(table.columns)
        pd.testing.assert_frame_equal(table[numbers.columns], numbers, check_dtype=False)


def test_a_stored_run_reruns_from_another_directory():
    old = abm.load_results(STORED / RUN)
    assert old.scenario.arms["poll"][0].norm_weight == 0.3
    assert old.agents["label"].tolist()[:2] == ["Ana", "Bo"]
    # Its motivated agents follow another rule from step 1 on, as the changelog says.
    rerun = abm.run(STORED / RUN / "scenario.toml")
    pd.testing.assert_frame_equal(rerun.timeseries.query("step == 0"), old.timeseries.query("step == 0"))


def test_rerunning_a_stored_run_gives_exactly_its_time_series():
    stored = abm.load_results(STORED / "format-2" / "results")
    rerun = abm.run(stored.folder / "scenario.toml")
    pd.testing.assert_frame_equal(rerun.timeseries, stored.timeseries, check_exact=True)


def test_a_stored_run_with_claims_has_each_claims_statistics_and_cascades():
    hoax = abm.load_results(STORED / CLAIMS).select_claim("hoax")
    assert not hoax.scenario.truth and hoax.cascades["size"].max() > 1
    assert abm.stats.compare(hoax)["effect"].tolist() == pytest.approx(hoax.effects["effect"].tolist())


def test_every_kind_has_a_stored_study_in_the_current_format():
    provenances = [abm.load_results(STORED / name).provenance for name in DIRECTORIES]
    assert {each["kind"] for each in provenances if each["format_version"] == RESULTS_FORMAT} == set(RESULT_TYPES)


def test_a_sweep_in_format_1_gains_the_columns_that_its_report_needs():
    old, new = (abm.load_results(STORED / name) for name in (SWEEP, "sweep-format-2"))
    for name in ("effects", "outcomes", "best", "reach"):
        assert getattr(old, name).dtypes.to_dict() == getattr(new, name).dtypes.to_dict()
    assert old.reach["first_step"].tolist() == [old.window[0]] * len(old.reach)
    assert "unreached" in abm.write_report(old, "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("version", "bias_reduction", "threat_resistance"), [(1, 0.1, 0), (2, 0, 0.2)])
def test_kinds_keep_the_levers_of_the_scenario_format(version, bias_reduction, threat_resistance):
    arms = {"a": [{"kind": "accuracy_nudge", "at": [2]}, {"kind": "reassurance", "at": [2]}]}
    stored = abm.load_scenario({"format": version, "steps": 4, "network": {"size": 30}, "replicates": 2, "arms": arms})
    changed = abm.load_scenario(stored, {"arms.a.1.kind": "second_order_inoculation"})
    abm.sweep(changed, {"agents.myside": [0.1, 0.2]}, out="sweep", figures=False)
    abm.run(changed, out="run", figures=False)
    for directory in ("sweep", "run"):
        nudge, inoculation = abm.load_results(directory).scenario.arms["a"]
        assert nudge.levers["bias_reduction"] == bias_reduction
        assert inoculation.levers["threat_resistance"] == threat_resistance


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_a_missing_empty_cut_or_foreign_file_is_named(directory):
    directory = copy_stored(directory)
    for path in list(directory.iterdir()):
        content = path.read_bytes()
        damaged = [b"", b"[1", b"\xff\xfe\0", bytes(len(content))]
        if path.suffix != ".toml":  # half a scenario can be a scenario
            damaged += [content[: len(content) // 2], content[:-2], content[: content.rfind(b"\n", 0, -1) + 1]]
        if path.suffix == ".csv" and b"," in content:
            damaged += [content.replace(b",", b";")]
        for each in damaged:
            path.write_bytes(each)
            assert_refused(directory, re.escape(path.name))
        path.unlink()
        assert_refused(directory, re.escape(path.name))
        path.write_bytes(content)


def test_a_changed_bit_gives_no_other_numbers():
    directory = copy_stored(RUN)
    path, right = directory / "timeseries.parquet", abm.load_results(directory).timeseries
    content = bytearray(path.read_bytes())
    content[content.index(right["brier"].to_numpy()[5].tobytes()[:3])] ^= 1
    path.write_bytes(content)
    assert_refused(directory, "timeseries.parquet is damaged")


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_a_newer_or_incomplete_provenance_is_refused(directory):
    path = copy_stored(directory) / "provenance.json"
    provenance = json.loads(path.read_bytes())
    wrong = [{name: value for name, value in provenance.items() if name != key} for key in provenance]
    wrong += [provenance | {key: 1.5} for key in ("kind", "tables", "rows")]
    for each in [*wrong, provenance | {"format_version": "1"}, [], None]:
        path.write_text(json.dumps(each))
        assert_refused(path.parent, "provenance.json is damaged")
    path.write_text(json.dumps({"format_version": 99}))
    assert_refused(path.parent, r"format 99.*Upgrade")


def edit_scenario(directory, old, new):
    path = copy_stored(directory) / "scenario.toml"
    path.write_text(path.read_text().replace(old, new))
    return path.parent


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_an_edited_scenario_does_not_pass_for_the_one_that_ran(directory):
    with pytest.warns(abm.ScenarioWarning, match="scenario.toml has been edited"):
        abm.load_results(edit_scenario(directory, "seed = 1", "seed = 2"))


@pytest.mark.parametrize(
    ("directory", "old", "new"),
    [
        (RUN, "replicates = 2", "replicates = 1"),
        (RUN, "steps = 6", "steps = 9"),
        (RUN, "arms.poll", "arms.other"),
        (RUN, "measures = []", 'measures = ["extremity"]'),
        (CLAIMS, "vaccine", "climate"),
        (SWEEP, "0.coverage", "0.cue"),
    ],
)
def test_a_scenario_that_no_longer_fits_the_tables_is_refused(directory, old, new):
    assert_refused(edit_scenario(directory, old, new), "no longer fits their tables")
