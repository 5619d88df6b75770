"""Writes the last part of functions.md from the signatures and docstrings of the functions in `abm`.

usage: python docs/write_functions.py
"""

from inspect import getdoc, isfunction, signature
from pathlib import Path

import abm
from abm.studies.protocol import ExecutionOptions

PAGE = Path(__file__).with_name("functions.md")
HEADING = "## Arguments of every study"


def format_function(name, function):
    parameters = [each.replace(annotation=each.empty) for each in signature(function).parameters.values()]
    call = signature(function).replace(parameters=parameters, return_annotation=parameters[0].empty)
    description = getdoc(function).removesuffix(getdoc(ExecutionOptions)).strip()
    return f"### {name}\n\n`abm.{name}{call}`\n\n{description}\n"


def build_page():
    functions = {name: getattr(abm, name) for name in abm.__all__ if isfunction(getattr(abm, name))}
    introduction = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    sections = [format_function(name, function) for name, function in functions.items()]
    return "\n".join([f"{introduction}{HEADING}\n", f"{getdoc(ExecutionOptions)}\n", "## Each function\n", *sections])


if __name__ == "__main__":
    PAGE.write_text(build_page(), encoding="utf-8")
