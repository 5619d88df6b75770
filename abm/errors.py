"""What is raised for bad input, and the phrases that such messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A scenario, file or argument that cannot be used. The message says how to correct it."""


class ScenarioWarning(UserWarning):
    """A scenario that runs, but probably not as its author meant."""


def join_items(items: Iterable[object], most: int = 30) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def suggest_names(unknown: object, allowed: Iterable[str]) -> str:
    """The nearest allowed name, if one is near, and then all of them."""
    names = list(allowed)
    by_lower_case = {name.lower(): name for name in names}
    matches = get_close_matches(str(unknown).lower(), by_lower_case, n=1)
    suggestion = f"Did you mean {by_lower_case[matches[0]]!r}? " if matches else ""
    return f"{suggestion}Allowed: {join_items(names) or 'none'}."


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_install_command(extra: str | None = None) -> str:
    """The command to run in a clone, since the project is not on PyPI."""
    return f'pip install ".[{extra}]"' if extra else "pip install ."


def build_missing_extra_error(libraries: str, extra: str) -> InputError:
    command = format_install_command(extra)
    return InputError(f"This needs {libraries}. In your clone of abm, install the extra with: {command}")
