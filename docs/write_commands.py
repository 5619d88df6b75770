"""Writes the last part of commands.md from the commands' help.

usage: python docs/write_commands.py
"""

import re
from inspect import signature
from pathlib import Path
from typing import Literal, get_args, get_origin

from typer.main import get_command

from abm.cli.main import COMMAND_SECTIONS, app
from abm.cli.study_options import StudyOptions

PAGE = Path(__file__).with_name("commands.md")
HEADING = "## Options of every study"
STUDY_OPTIONS = set(signature(StudyOptions).parameters)
GUIDES = {
    **{name: name for name in ("app", "evidence", "export", "papers", "power", "report", "robustness", "sensitivity")},
    "list": "studies",
    "check": "scenarios",
    "network": "your-data",
    "run": "scenarios",
    "compare": "statistics",
    "plot": "figures",
    "sweep": "sweeps",
    "estimate": "estimation",
    "calibrate": "calibration",
    "optimize": "optimization",
}


def format_row(parameter):
    is_option = parameter.param_type_name == "option"
    annotation = parameter.type_descriptor.annotation
    choices = "|".join(get_args(annotation)) if get_origin(annotation) is Literal else ""
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts]) if is_option else ""
    usage = f"{flags} {parameter.metavar or choices}".strip()
    has_default = parameter.default is not None and not isinstance(parameter.default, bool)
    notes = [parameter.help, *[f"Default: `{parameter.default}`."] * has_default]
    notes += ["Required."] * (is_option and parameter.required)
    return f"| `{usage.replace('|', r'\|')}` | {' '.join(notes)} |"


def format_table(parameters):
    return ["| argument | meaning |", "|---|---|", *map(format_row, parameters), ""] if parameters else []


def format_command(name, command):
    is_study = {parameter.name for parameter in command.params} >= STUDY_OPTIONS
    parameters = [each for each in command.params if not (is_study and each.name in STUDY_OPTIONS)]
    arguments = [each.metavar for each in parameters if each.param_type_name == "argument"]
    # Click leaves the paragraph after a \b unwrapped.
    description = re.sub(r"(?s)\x08\n(.*)", lambda match: re.sub(r"(?m)^", "    ", match[1]), command.help)
    links = [f"[guide]({GUIDES[name]}.md)", *["[shared options](#options-of-every-study)"] * is_study]
    usage = f"`{' '.join(['abm', name, *arguments])}` ({', '.join(links)})"
    parameters = [each for each in parameters if each.metavar not in ("SCENARIO", "RESULTS") or each.default]
    return [f"### {name}", "", f"{usage}. {description}", "", *format_table(parameters)]


def build_page():
    commands = get_command(app).commands
    lines = [HEADING, "", *format_table([each for each in commands["run"].params if each.name in STUDY_OPTIONS])]
    for title, names in COMMAND_SECTIONS.items():
        lines += [f"## {title}", "", *(line for name in names for line in format_command(name, commands[name]))]
    return PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(build_page(), encoding="utf-8")
