"""Pydantic's validation errors, worded for someone who is editing a scenario file."""

import json
import re
from collections.abc import Mapping
from tomllib import TOMLDecodeError
from typing import Any

from pydantic import ValidationError

from abm.errors import suggest_names
from abm.scenario.schema.fields import SettingError, UnknownKeyError
from abm.scenario.schema.scenario import TABLES
from abm.scenario.schema.traits import GroupClaim

MAX_REPORTED_ERRORS = 10
TYPE_REQUIREMENTS = {
    "bool": "must be true or false",
    "dict": "must be a table",
    "float": "must be a number",
    "int": "must be an integer",
    "model": "must be a table",
    "path": "must be a path in quotes",
    "string": "must be text in quotes",
    "tuple": "must be a list",
}
NAMED_TABLES = {"arms": "[[arms.nudge]]", "groups": "[groups.sceptics]", "claims": "[claims.climate]"}
TABLE_EXAMPLES = {
    r"feed": '[feed] with ranking = "popular", or false for no feed',
    r"claims\..+\.links": "links = {hoax = -0.5}",
    r"claims\..+": "[claims.climate] with evidence = 0.2",
    r"groups\..+\.claims(\..+)?": "[groups.left.claims.climate] with favours = true",
    r"processes\.\d+": '[[processes]] with action = "my_function"',
}
EXAMPLE_DISTRIBUTION = '{dist = "uniform", low = 0.2, high = 0.8}'
# What a line that is not valid TOML may contain, and how to fix that.
SYNTAX_HINTS = {
    r"\\": "Write a path with / in place of a backslash, or in single quotes.",
    r"[\u2018\u2019\u201c\u201d]": 'Use straight quotes, as in "text".',
    r"[\u00a0\u200b\u202f]": "This line holds a space that is not a plain one, as pasted text may. Type it again.",
    r"^\[": 'Quote a name that holds more than a-z, digits, _ and -, as in [[arms."my arm"]]. Give a table once.',
    r"=\s*[-.\d]": "Write numbers as 0.2 and 10000, and give a key once.",
    r"=": 'Write text in quotes, as in "text", true and false in lower case, and give a key once.',
    r"": "A setting is written key = value, and a comment starts with #.",
}
# Pydantic puts the member of a union that it tried into the location.
UNION_MEMBER = re.compile(r"<.*>|str|int|float|literal\[.*")


def format_validation_error(error: ValidationError, source: str) -> str:
    messages: dict[str, str] = {}
    for details in error.errors():
        key = ".".join(str(part) for part in details["loc"] if not UNION_MEMBER.fullmatch(str(part)))
        # A list whose items fail is also reported as too short.
        if not any(known.startswith(f"{key}.") for known in messages):
            messages.setdefault(key, _describe_error(key, details))
    return "\n".join(f"{source}: {message}" for message in list(messages.values())[:MAX_REPORTED_ERRORS])


def format_syntax_error(error: TOMLDecodeError) -> str:
    """A TOML error, with its line. An error at the end of the file gets the last line that is not blank."""
    line = error.doc.rstrip().split("\n")[: error.lineno][-1].strip()[:120]
    hint = next(hint for pattern, hint in SYNTAX_HINTS.items() if re.search(pattern, line))
    return f"{error}, in `{''.join(char if char.isprintable() else ' ' for char in line)}`. {hint}"


def _describe_error(key: str, details: Mapping[str, Any]) -> str:
    kind, given, context = details["type"], details["input"], details.get("ctx", {})
    if isinstance(error := context.get("error"), UnknownKeyError):
        headings = [table for table, model in TABLES.items() if error.key in model.model_fields]
        if key.startswith("claims.") and error.key in GroupClaim.model_fields:
            headings = ["[groups.NAME.claims.CLAIM], or for every claim in [groups.NAME]"]
        if headings:
            return f"{key}.{error.key} is not a setting here. It belongs in {' or '.join(headings)}.".removeprefix(".")
    if isinstance(error, SettingError):
        return f"{key}.{error}".removeprefix(".")
    if kind == "missing":
        return f"{key} is missing."
    if kind == "unknown_kind":
        name, listed = details["msg"].split(" must be one of: ")
        kinds = listed.split(", ")
        if not isinstance(given, Mapping) or not given.get(name):
            return f"{key}.{name} is missing. {suggest_names('', kinds)}"
        return f"{key}.{name} = {_format_input(given[name])} is unknown. {suggest_names(given[name], kinds)}"
    if kind == "literal_error":
        allowed = context["expected"].split("'")[1::2]
        return f"{key} = {_format_input(given)} is unknown. {suggest_names(given, allowed)}"
    if kind == "dict_type" and key in NAMED_TABLES:
        return f"{key}: each one is a table with its name in the heading, as in {NAMED_TABLES[key]}."
    if kind in ("dict_type", "model_type"):
        for pattern, example in TABLE_EXAMPLES.items():
            if re.fullmatch(pattern, key):
                return f"{key} = {_format_input(given)}: must be a table, as in {example}."
    if "<number>" in details["loc"]:
        return f"{key} = {_format_input(given)}: must be a number, or a distribution such as {EXAMPLE_DISTRIBUTION}."
    return f"{key} = {_format_input(given)}: {_describe_requirement(details)}."


def _describe_requirement(details: Mapping[str, Any]) -> str:
    kind, context = details["type"], details.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    if kind == "too_short":
        return "must not be empty"
    if kind == "too_long":
        return f"must have at most {context['max_length']:,} entries"
    return TYPE_REQUIREMENTS.get(kind.split("_")[0], str(details["msg"]))


def _format_input(value: Any) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False, skipkeys=True)
    return text if len(text) <= 80 else f"{text[:77]}..."
