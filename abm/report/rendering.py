"""The templates, and how values are written in them. Every value is escaped."""

import re
from collections.abc import Iterable
from math import isnan, nan
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from abm import evidence
from abm.errors import format_count
from abm.measures import get_measure
from abm.stats.descriptions import count_decimals, describe_group, describe_steps, explain_verdicts
from abm.studies.robustness import descriptions as robustness_descriptions

MINUS = "\N{MINUS SIGN}"
MAX_LISTED_ITEMS = 100


def render_template(template: str, **context: Any) -> str:
    page = _ENVIRONMENT.get_template(f"{template}.html").render(context)
    # Every value is escaped, so these patterns match only the templates' own markup.
    return re.sub(r"<table.*?</table>", lambda table: _label_cells(table[0]), page, flags=re.DOTALL)


def _label_cells(table: str) -> str:
    """Copy each column's header into its cells' `data-label`, which the stylesheet shows on narrow screens."""
    headers = [re.sub("<[^>]*>", "", header) for header in re.findall("<th>(.*?)</th>", table, re.DOTALL)]

    def label_row(row: re.Match[str]) -> str:
        labels = iter(headers)
        return re.sub("<td", lambda _cell: f'<td data-label="{next(labels, "")}"', row[0])

    return re.sub("<tr.*?</tr>", label_row, table, flags=re.DOTALL)


def format_number(value: Any) -> str:
    """A result, to four digits."""
    if not isinstance(value, float):
        return str(value)
    if isnan(value):
        return "\N{EN DASH}"
    return (f"{value:z,.0f}" if abs(value) >= 1e4 else f"{value:z.4g}").replace("-", MINUS)


def format_exact(value: float) -> str:
    """A setting, as it was given."""
    return f"{value:,.12g}"


def join_words(items: Iterable[object]) -> str:
    """As in "a, b and c"."""
    names = [str(item) for item in items]
    if len(names) > MAX_LISTED_ITEMS:
        names[MAX_LISTED_ITEMS:] = [f"{len(names) - MAX_LISTED_ITEMS:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def format_estimate(value: float, low: float = nan, high: float = nan, sign: str = "+") -> str:
    """With its interval, if it has one, and to as many decimals as that warrants."""
    has_interval = high > low
    if isnan(value) or not (value or has_interval):
        return format_number(value)
    value_, low_, high_ = (f"{each:{sign}z.{count_decimals(value, low, high)}f}" for each in (value, low, high))
    # A long interval may wrap after "to", or a narrow cell would have to split a number.
    separator = " " if len(high_) > len("+0.000") else "\N{NO-BREAK SPACE}"
    interval = f"({low_}\N{NO-BREAK SPACE}to{separator}{high_})"
    return (f"{value_} {interval}" if has_interval else value_).replace("-", MINUS)


_ENVIRONMENT = Environment(
    loader=PackageLoader("abm.report"), autoescape=True, undefined=StrictUndefined, lstrip_blocks=True
)
_ENVIRONMENT.filters |= {
    "number": format_number,
    "exact": format_exact,
    "counted": format_count,
    "joined": join_words,
    "who": describe_group,
    "label": lambda measure: get_measure(measure).label,
}
_ENVIRONMENT.filters["rows"] = lambda table: table.to_dict("records")
_ENVIRONMENT.filters["about"] = lambda table, group, measure: table[
    (table["group"] == group) & (table["measure"] == measure)
]
_ENVIRONMENT.globals |= {
    "estimate": format_estimate,
    "when": describe_steps,
    "isnan": isnan,
    "evidence": evidence,
    "robustness": robustness_descriptions,
    "explain_verdicts": explain_verdicts,
}
