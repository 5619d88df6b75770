"""Calibration targets as people save them."""

import pandas as pd
import pytest
from support.tables import write_file

import abm
from abm.studies.calibration.targets import open_targets, validate_targets


def read_targets(text):
    return validate_targets(open_targets(write_file(text))[0], abm.load_scenario("conspiracy")).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffPolls;;;\r\nStep;Measure;Value;SE\r\n10;Public support;0,45;0,02\r\n;;;\r\nSource: a poll;;;\r\n",
        "step,measure,value,Std. Error\n10.0,public-support,45%,2 %\n",
        '"","step","group","arm","measure","value","S.E."\n"1",10,NA,NA,"public.support",0.45,0.02\n',
        "step,measure,value,se,Source,Remarks,note_year,unused\n10,public_support,0.45,0.02,a poll,online,2020,\n",
    ],
)
def test_targets_as_people_save_them(text):
    assert read_targets(text) == [["control", "all", "public_support", 10, 0.45, 0.02]]


@pytest.mark.parametrize(("cell", "column"), [("Sceptics", "group"), ("nudge", "arm")])
def test_groups_or_arms_under_another_heading_are_not_passed_over(cell, column):
    with pytest.raises(abm.InputError, match=f"has a column 'who' but none called '{column}'"):
        read_targets(f"step,who,measure,value,se\n10,{cell},mean_credence,0.4,0.01\n")


@pytest.mark.parametrize(
    ("column", "cell"),
    [("quantity", "effect"), ("versus", "control"), ("weight", "2"), ("last_step", "20"), ("", "effect")],
)
def test_an_unknown_column_is_refused_with_the_allowed_columns(column, cell):
    message = f"unknown column '{column or 'column 6'}'.*Allowed: step, measure, .*, arm, against\\."
    with pytest.raises(abm.InputError, match=message):
        read_targets(f"step,arm,measure,value,se,{column}\n10,nudge,mean_credence,0.04,0.01,{cell}\n")


def test_a_missing_column_is_reported_with_the_required_columns():
    with pytest.raises(abm.InputError, match=r"no column 'value'.*Required: step, measure, value, standard_error\."):
        read_targets("step,measure,effect,se\n10,mean_credence,0.04,0.01\n")


def test_two_standard_error_columns_are_refused():
    with pytest.raises(abm.InputError, match="two columns for standard_error: 'se' and 'stderr'"):
        read_targets("step,measure,value,se,stderr\n10,mean_credence,0.4,0.01,0.02\n")


def test_a_data_frame_index_is_read_as_a_column():
    frame = pd.DataFrame({"group": ["sceptics"], "step": 10, "measure": "brier", "value": 0.4, "se": 0.01})
    scenario = abm.load_scenario("conspiracy")
    assert validate_targets(open_targets(frame.set_index("group"))[0], scenario)["group"].tolist() == ["sceptics"]
    with pytest.raises(abm.InputError, match="none called 'group'"):
        validate_targets(open_targets(frame.set_index("group").rename_axis(None))[0], scenario)
