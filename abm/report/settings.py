"""The settings that differ from the defaults."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from abm.errors import format_count
from abm.model import LEVERS, TRAITS
from abm.report.rendering import format_exact
from abm.scenario import EVERYONE, Beta, Group, Normal, Scenario, Uniform
from abm.scenario.keys import join_key
from abm.scenario.overrides import parsing
from abm.scenario.schema.distributions import FromColumn
from abm.scenario.schema.fields import Settings
from abm.scenario.schema.influences import KINDS
from abm.scenario.schema.input_files import InMemoryTable
from abm.scenario.schema.rules import Feed

METADATA_KEYS = ("format", "name", "description", "sweep", "uncertainty", "optimization")
COLLECTION_KEYS = ("claims", "groups", "campaigns", "processes", "arms", "parameters")


class Change(NamedTuple):
    key: str
    value: str
    default: str
    """Empty where there is none, or where it follows from other settings."""
    meaning: str


def find_changes(scenario: Scenario) -> list[Change]:
    """A stored scenario spells out what its defaults come to, such as a kind's levers. Those are no changes."""
    everyone = tuple(scenario.groups)
    window = scenario.model_copy(update={"window": None}).effect_window
    changes = list(_iter_changes(scenario, [], {"window": window}, skip=(*METADATA_KEYS, *COLLECTION_KEYS)))
    if scenario.feed == Feed():  # the table has an effect, even with every default
        changes.append(Change("feed.ranking", format_setting("random"), "no feed", "How posts reach their readers."))
    for name, claim in scenario.claims.items():
        changes += _iter_changes(claim, ["claims", name], {})
    if scenario.groups != {EVERYONE: Group()}:
        for name, group in scenario.groups.items():
            changes += _iter_changes(group, ["groups", name], dict(scenario.agents), skip=("claims",))
            inherited = {"favours": group.favours, **{trait: scenario.get_trait(name, trait) for trait in TRAITS}}
            for claim_name, overrides in (group.claims or {}).items():
                changes += _iter_changes(overrides, ["groups", name, "claims", claim_name], inherited)
    scope = {"groups": everyone, "claims": scenario.claim_names}
    for table in ("campaigns", "processes"):
        for index, each in enumerate(getattr(scenario, table)):
            changes += _iter_changes(each, [table, str(index)], {"end": scenario.steps, **scope})
    for arm, interventions in scenario.arms.items():
        for index, each in enumerate(interventions):
            half_life = each.model_copy(update={"half_life": None}).dose_half_life
            defaults = {**dict.fromkeys(LEVERS, 0.0), **KINDS[each.kind], **scope, "half_life": half_life}
            changes += _iter_changes(each, ["arms", arm, str(index)], defaults)
    for key, value in scenario.parameters.items():
        changes.append(Change(f"parameters.{key}", format_setting(value), "", "A parameter of an extension."))
    return changes


def _iter_changes(
    settings: Settings, prefix: list[str], defaults: Mapping[str, Any], skip: tuple[str, ...] = ()
) -> Iterator[Change]:
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        default = defaults.get(name, None if field.is_required() else field.default)
        if name in skip or value is None or value == default:
            continue
        if isinstance(value, Settings) and not prefix:
            yield from _iter_changes(value, [name], {"kind": getattr(default, "kind", None)})
        else:
            meaning = (field.description or "").replace("`", "")
            shown = format_count(len(value), "agent") if name == "ids" else describe_value(value)
            yield Change(join_key([*prefix, name]), shown, "" if default is None else describe_value(default), meaning)


def format_setting(value: Any) -> str:
    """As in a scenario file, but with a file by its name alone."""
    if isinstance(value, Settings):
        value = value.model_dump(exclude_none=True)
    return value.name if isinstance(value, InMemoryTable) else parsing.format_setting(value)


def describe_value(value: Any) -> str:
    if isinstance(value, Beta):
        return f"beta, with mean {format_exact(value.mean)} and concentration {format_exact(value.concentration)}"
    if isinstance(value, Uniform):
        return f"uniform from {format_exact(value.low)} to {format_exact(value.high)}"
    if isinstance(value, Normal):
        ends = f"{format_exact(value.low)} to {format_exact(value.high)}"
        return (
            f"normal, with mean {format_exact(value.mean)} and SD {format_exact(value.sd)} before truncation to {ends}"
        )
    if isinstance(value, FromColumn):
        ends = " to ".join(f"{end:.4g}" for end in value.values_at_ends)
        missing = "" if value.missing is None else f" (with no answer: {value.missing})"
        return f"the column {value.column}, its scale {format_setting(value.scale)} mapped evenly onto {ends}{missing}"
    return format_exact(value) if isinstance(value, float) else format_setting(value)
