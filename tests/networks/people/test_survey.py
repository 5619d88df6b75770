import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support.networks import SCALE, SURVEY, load_source, make_node_table_scenario, make_survey_scenario
from support.tables import write_file

import abm
from abm.networks import build_network_source


@pytest.mark.parametrize(
    ("answers", "setting", "expected"),
    [
        ([1, 2, 4, 7], {}, [1 / 14, 3 / 14, 0.5, 13 / 14]),
        ([1, 2, 4, 7], {"scale": [7, 1]}, [13 / 14, 11 / 14, 0.5, 1 / 14]),
        ([1, 2.5, 4, 7], {"onto": [0.2, 0.8]}, [0.2, 0.35, 0.5, 0.8]),
        ([99, "", "refused", 4], {"missing": 0.3}, [0.3, 0.3, 0.3, 0.5]),
        (["1 - No", "(2) Hardly", "4", "7. Yes"], {"missing": 0.3}, [1 / 14, 3 / 14, 0.5, 13 / 14]),
        (["Skip", "Don\u2019t know", "#NULL!", 4], {"missing": 0.3, "codes": "skip"}, [0.3, 0.3, 0.3, 0.5]),
        (["-9. Refused", "98 - Skipped", 1, 4], {"missing": 0.3}, [0.3, 0.3, 1 / 14, 0.5]),
        (["8 - Don't know", 0, 9, 4], {"missing": 0.3, "codes": 0}, [0.3, 0.3, 0.3, 0.5]),
        ([1, 7, -9, "NA"], {"missing": "mean"}, [1 / 14, 13 / 14, 1 / 14, 13 / 14]),
        ([0, 99, 50, 100], {"scale": [0, 100], "onto": [0.1, 0.9], "codes": 99, "missing": 0.4}, [0.1, 0.4, 0.5, 0.9]),
        (["No", "yes", "maybe", "no"], {"scale": ["no", "maybe", "Yes"]}, [1 / 6, 5 / 6, 0.5, 1 / 6]),
    ],
)
def test_answers_become_traits(answers, setting, expected):
    agents = abm.run(make_node_table_scenario(answers, "baba", agents={"prior": SCALE | setting})).agents
    assert agents["prior"].tolist() == pytest.approx(expected, abs=1e-6)


def test_only_the_groups_that_use_a_column_need_answers():
    groups = {"a": {"peer_trust": 0.25}, "b": {"peer_trust": SCALE | {"onto": [0, 0.6]}}}
    agents = abm.run(make_node_table_scenario([1, 99, 7, ""], "baba", groups=groups)).agents
    assert agents["peer_trust"].tolist() == pytest.approx([0, 0.25, 0.6, 0.25])


@pytest.mark.parametrize(
    ("answers", "setting", "message"),
    [
        ([1, 99, 3, 99], {}, "n.csv, line 3: answer is '99' (2 such in all). That is no answer on the scale"),
        ([2, "Strongly agree", 3, 4], {"missing": "mean"}, "line 3: answer is 'Strongly agree'. That is not on the"),
        (["no", "yes", "yse", "no"], {"scale": ["no", "yes"], "missing": 0.5}, "list it in agents.prior.codes"),
        ([1, 7, 6, 7], {"scale": [1, 5], "missing": "mean"}, "holds 6, 7, so agents.prior.scale is probably wrong"),
        ([1, 0, 2, 3], {"missing": 0.5}, "line 3: answer is '0'. That is not on the scale"),
        ([1, 8, 2, 9], {"missing": 0.5}, "line 3: answer is '8'. That is not on the scale"),
        ([1, 45, 2, 3], {"missing": 0.5}, "line 3: answer is '45'. That is not on the scale"),
        (["no", 2, "yes", 99], {"scale": ["no", "yes"], "missing": 0.5}, "line 3: answer is '2'. That is not on the"),
        ([1, 2, "", 4], {}, "line 4: answer is empty"),
        ([99, 9, 9, 9], {"missing": 0.5}, "Nobody has one"),
        ([1, 2, 9, 9], {"missing": "mean"}, "nobody in group 'b' has an answer"),
        ([1, 2, 3, 4], {"column": "anser"}, "Did you mean 'answer'?"),
        ([1, 2, 3, 4], {"scale": [0, 1]}, "agents.prior.onto is missing"),
        ([1, 2, 3, 4], {"scale": [1, 1]}, "must be two different ends"),
        ([1, 2, 3, 4], {"onto": [0, 2]}, "they must be from 0 to 1"),
        ([1, 2, 3, 4], {"missing": 2}, "they must be from 0 to 1"),
        ([1, 2, 3, 4], {"missing": "drop"}, "is for a survey"),
    ],
)
def test_what_is_no_answer_is_never_taken_for_one(answers, setting, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        load_source(make_node_table_scenario(answers, agents={"prior": SCALE | setting}))


@pytest.mark.parametrize("survey", [{}, {"group_by": "party"}])
def test_a_survey_is_resampled_in_whole_rows_by_weight(survey):
    agents = abm.run(make_survey_scenario(survey)).agents
    shares = agents["survey_row"].value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({1: 1 / 8, 2: 3 / 8, 3: 4 / 8}, abs=0.02)
    rows = agents.drop_duplicates(["survey_row", "prior", "peer_trust"]).sort_values("survey_row")
    np.testing.assert_allclose(rows[["prior", "peer_trust"]], [[1 / 14, 0.6], [3 / 14, 0.5], [13 / 14, 0]], atol=1e-6)
    if survey:
        assert agents["group"].value_counts().to_dict() == {"left": 4000, "right": 4000}
        assert ((agents["group"] == "right") == (agents["survey_row"] == 3)).all()


def test_stated_shares_override_the_surveys():
    groups = {"l": {"match": "left", "share": 0.25}, "right": {"share": 0.75}}
    source = load_source(make_survey_scenario({"group_by": "party"}, groups=groups))
    assert source(0).group_sizes == source.input_data.group_sizes == [2000, 6000]
    assert source(0).names["survey_row"].tolist() == source(0).names["survey_row"].tolist()
    assert source(0).names["survey_row"].tolist() != source(1).names["survey_row"].tolist()


def test_a_survey_from_python_reruns_from_its_results():
    scenario = make_survey_scenario({"table": pd.read_csv(write_file(SURVEY)).assign(name="Ana"), "group_by": "party"})
    first = abm.run(scenario, out="out", figures=False)
    pd.testing.assert_frame_equal(abm.run("out/scenario.toml").agents, first.agents)
    assert "name" not in pd.read_parquet("out/survey.parquet")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"survey": None}, "agents.prior.column: there is no table"),
        (
            {"survey": {"table": pd.DataFrame({"V1": ["ResponseID", "R_1"], "answer": ["Is it safe?", "1"]})}},
            "survey.table, row 1: this holds question texts",
        ),
        ({"agents": {}}, "survey is not used"),
        ({"survey.weight": "party"}, "line 2: party is 'left'"),
        ({"agents.prior.missing": None}, "line 5: answer is '99'"),
        ({"agents.prior.codes": 7, "survey.group_by": "party"}, "every row of group 'right' is dropped"),
    ],
)
def test_an_error_with_a_survey_is_named(overrides, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        build_network_source(abm.load_scenario(make_survey_scenario(), overrides))


@pytest.fixture(params=["poll.sav", "poll.dta"])
def labelled_survey(request):
    """The fourth answer is declared missing, and the fifth is labelled as no answer."""
    is_spss = request.param.endswith(".sav")
    frame = pd.DataFrame({"party": [1, 1, 2, 2, 2], "answer": [1, 3, 2, 5 if is_spss else "a", 4]})
    labels = {"party": {1: "Left", 2: "Right"}, "answer": {1: "No", 2: "Unsure", 3: "Yes", 4: "Refused"}}
    if is_spss:
        pyreadstat.write_sav(frame, request.param, variable_value_labels=labels, missing_ranges={"answer": [5]})
    else:
        pyreadstat.write_dta(frame, request.param, variable_value_labels=labels, missing_user_values={"answer": ["a"]})
    return {"network": {"size": 50}, "survey": {"path": request.param, "group_by": "party"}}


@pytest.mark.parametrize("scale", [[1, 3], ["no", "unsure", "yes"]])
def test_scale_matches_codes_or_value_labels(labelled_survey, scale):
    source = load_source(labelled_survey | {"agents": {"prior": {"column": "answer", "scale": scale, "missing": 0.3}}})
    assert source.respondents.columns[0].values.tolist() == pytest.approx([1 / 6, 5 / 6, 0.5, 0.3, 0.3])
    assert dict(zip(source.scenario.groups, source.input_data.group_sizes, strict=True)) == {"Left": 20, "Right": 30}


def test_group_matches_a_code_or_a_value_label(labelled_survey):
    source = load_source(labelled_survey | {"groups": {"r": {"match": 2}, "left": {}}})
    assert source.input_data.group_indices.tolist() == [1, 1, 0, 0, 0]


def test_truncated_labelled_file_is_refused(labelled_survey):
    path = Path(labelled_survey["survey"]["path"])
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(abm.InputError, match=r"cannot be read as a file of (SPSS|Stata)"):
        load_source(labelled_survey)
