"""Writes scenario-reference.md from the schema.

usage: python docs/write_reference.py
"""

import inspect
import json
from pathlib import Path

from pydantic import BaseModel

from abm.model import LEVERS, TACTICS, TRAITS
from abm.scenario import Campaign, Group, Intervention, Record, Rules, Scenario, Traits, World
from abm.scenario.schema.distributions import DISTRIBUTIONS, FromColumn
from abm.scenario.schema.fields import describe_allowed
from abm.scenario.schema.influences import KINDS, Levers, Process
from abm.scenario.schema.networks import NETWORKS
from abm.scenario.schema.optimization import SHARED_KEYS, Optimization, Option
from abm.scenario.schema.rules import Claim, Feed
from abm.scenario.schema.sweeps import Span, Sweep
from abm.scenario.schema.traits import GroupClaim
from abm.scenario.schema.uncertainty import Uncertainty
from abm.scenario.schema.user_data import Survey

PAGE = Path(__file__).with_name("scenario-reference.md")
TABLES = ("network", "world", "rules", "record", "agents", "groups", "campaigns", "arms", "sweep", "survey")
TABLES += ("claims", "feed", "processes", "uncertainty", "optimization")
INTRODUCTION = """# Scenario reference

Every setting, generated from the schema by `python docs/write_reference.py`.
[Scenarios](scenarios.md) shows how to use them, and [the model](model.md) what they do.
"""


def format_default(value):
    if isinstance(value, BaseModel):
        return "{" + ", ".join(f"{key} = {format_default(item)}" for key, item in value) + "}"
    return json.dumps(value).removesuffix(".0")


def format_section(title, model, skip=(), last=()):
    """The table of `model`'s keys, without those in `skip`, and with those in `last` at the end."""
    lines = [title, "", inspect.getdoc(model), "", "| key | default | allowed | meaning |", "|---|---|---|---|"]
    for name, field in sorted(model.model_fields.items(), key=lambda item: item[0] in last):
        if name not in skip:
            default = (
                "required"
                if field.is_required()
                else ""
                if field.default is None
                else f"`{format_default(field.default)}`"
            )
            lines.append(
                f"| `{name}` | {default} | {describe_allowed(field.rebuild_annotation())} | {field.description} |"
            )
    return "\n".join(lines) + "\n"


def format_kinds():
    rows = [
        f"| `{kind}` | {', '.join(f'`{lever}` {value:g}' for lever, value in levers.items()) or 'none'} |"
        for kind, levers in KINDS.items()
    ]
    return "\n".join(["### Kinds", "", "| kind | levers |", "|---|---|", *rows]) + "\n"


def build_page():
    return "\n".join(
        [
            INTRODUCTION,
            format_section("## Top level", Scenario, skip=TABLES),
            *(format_section(f'## `[network]` with `kind = "{kind}"`', model) for kind, model in NETWORKS.items()),
            format_section("## `[world]`", World),
            format_section("## `[claims.NAME]`", Claim),
            format_section("## `[feed]`", Feed),
            format_section("## `[rules]`", Rules),
            format_section("## `[record]`", Record),
            format_section("## `[agents]`", Traits),
            *(format_section(f'### `dist = "{name}"`', model) for name, model in DISTRIBUTIONS.items()),
            format_section("### A trait from a column", FromColumn),
            format_section("## `[survey]`", Survey),
            format_section("## `[groups.NAME]`", Group, skip=TRAITS),
            format_section("### `[groups.NAME.claims.CLAIM]`", GroupClaim, skip=TRAITS),
            format_section("## `[[campaigns]]`", Campaign, last=TACTICS),
            format_section("## `[[processes]]`", Process),
            format_section("## `[[arms.NAME]]`", Intervention, skip=LEVERS),
            format_section("### Levers", Levers),
            format_kinds(),
            format_section("## `[sweep]`", Sweep),
            format_section("### A range in a Latin hypercube", Span),
            format_section("## `[uncertainty]`", Uncertainty),
            format_section("## `[optimization]`", Optimization, skip=["options"]),
            format_section("### `[[optimization.options]]`", Option, skip=SHARED_KEYS),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(build_page(), encoding="utf-8")
