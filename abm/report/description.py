"""What a study's scenarios use, so that its description holds what is true of them and no more."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from abm.model import LEVERS, TACTICS, TRAITS, acts_under_belief, select_components
from abm.model.beliefs import BELIEF_MODELS
from abm.model.component import Component, collect_by_name
from abm.model.feeds.rankings import RANKINGS
from abm.report.settings import describe_value
from abm.scenario import Scenario
from abm.scenario.keys import covers_key, split_key
from abm.scenario.schema.influences import KINDS
from abm.scenario.schema.rules import Feed
from abm.scenario.schema.sweeps import is_labelled
from abm.scenario.schema.traits import Traits


class Description:
    """`varied` has the values, or the range, of each key that the study varies."""

    def __init__(self, scenario: Scenario, varied: Mapping[str, Any]) -> None:
        self._scenario = scenario
        self.claims = scenario.split_claims()
        """A view of the scenario for each claim."""
        self._varied_keys = [split_key(key) for key in varied]
        self._varied = [pair for key, values in varied.items() for pair in _iter_leaves(split_key(key), values)]
        self.interventions = [each for arm in scenario.arms.values() for each in arm]
        self.has_arms = bool(scenario.arms) or self.is_name_varied("arms")
        self.has_campaigns = bool(scenario.campaigns) or self.is_name_varied("campaigns")
        self.has_processes = bool(scenario.processes) or self.is_name_varied("processes")
        self.feed = scenario.feed or (Feed() if self.is_name_varied("feed", "feed") else None)

    def is_name_varied(self, name: str, table: str | None = None) -> bool:
        return any(name in key and table in (None, key[0]) for key, _ in self._varied)

    def is_varied(self, *path: str | int) -> bool:
        """Whether a varied key replaces the setting at `path`, or a table that contains it."""
        return any(covers_key(key, [str(part) for part in path]) for key in self._varied_keys)

    def describe_truth(self, view: Scenario) -> str:
        """Of one claim, by the values that the study runs, which need not include the base scenario's."""
        path = ["world", "truth"] if view.claim is None else ["claims", view.claim, "truth"]
        values = {value for key, value in self._varied if key == path}
        if path not in self._varied_keys:
            values.add(view.truth)
        return "true or false, depending on the point" if len(values) > 1 else str(values.pop()).lower()

    def list_values(self, table: str, name: str) -> list[Any]:
        """Each value that a setting has anywhere in the study. Traits count as settings of `groups`."""
        scenario, is_trait = self._scenario, table == "groups" and name in TRAITS
        if is_trait:
            values = [view.get_trait(group, name) for view in self.claims for group in view.groups]
        elif table == "arms" and name in LEVERS:
            values = [each.levers[name] for each in self.interventions]
            values += [KINDS[kind].get(name, 0) for key, kind in self._varied if (key[0], key[-1]) == ("arms", "kind")]
        else:
            tables_by_name = {
                "groups": scenario.groups.values(),
                "campaigns": scenario.campaigns,
                "arms": self.interventions,
                "claims": scenario.claims.values(),
                "feed": [self.feed],
            }
            values = [getattr(each, name, None) for each in tables_by_name.get(table, [getattr(scenario, table)])]
        tables = ("groups", "agents") if is_trait else (table,)
        varied_values = [value for key, value in self._varied if key[0] in tables and name in key[1:]]
        return list(dict.fromkeys([*values, *varied_values]))

    def is_used(self, table: str, name: str) -> bool:
        return any(self.list_values(table, name))

    def is_factor_used(self, trait: str) -> bool:
        """For a trait that has no effect at 1."""
        return self._acts_in_study(trait) and any(value != 1 for value in self.list_values("groups", trait))

    def _acts_in_study(self, trait: str) -> bool:
        return any(belief not in BELIEF_MODELS or acts_under_belief(trait, belief) for belief in self.belief_models)

    @property
    def has_links(self) -> bool:
        return any(any(view.links.values()) for view in self.claims) or self.is_name_varied("links", "claims")

    @property
    def has_reshare_limit(self) -> bool:
        return any(limit is not None for limit in self.list_values("arms", "reshare_limit"))

    @property
    def has_item_identity(self) -> bool:
        return bool(
            self.feed or self.has_reshare_limit or "label_effect" in self.levers or self._scenario.record.cascades
        )

    @property
    def levers(self) -> list[str]:
        return [
            name
            for name in LEVERS
            if self.is_used("arms", name) or (name == "reshare_reduction" and self.has_reshare_limit)
        ]

    @property
    def tactics(self) -> list[str]:
        return [name for name in TACTICS if self.is_used("campaigns", name)]

    def get_formula(self, name: str) -> str:
        """What a lever or a tactic does."""
        return _format_minus_signs((LEVERS.get(name) or TACTICS[name]).formula)

    @property
    def belief_models(self) -> dict[str, str | None]:
        """The description of each belief model in the study, or None for a user's own."""
        return _get_descriptions(self.list_values("rules", "belief"), BELIEF_MODELS)

    @property
    def rankings(self) -> dict[str, str | None]:
        """The score of each ranking in the study, or None for a user's own."""
        changed = self.list_values("arms", "ranking") if "ranking_weight" in self.levers else []
        return _get_descriptions(filter(None, [*self.list_values("feed", "ranking"), *changed]), RANKINGS)

    def iter_traits(self) -> Iterator[tuple[str, str, dict[str, list[str]]]]:
        """For each trait of a mechanism in use: its name and meaning, and the groups that have each of its values."""
        used = collect_by_name([*select_components(self._scenario), *BELIEF_MODELS.values()], "traits")
        for name, field in Traits.model_fields.items():
            if not ((name in used or self.is_name_varied(name)) and self._acts_in_study(name)):
                continue
            groups: dict[str, list[str]] = {}
            for group in self._scenario.groups:
                values = {view.claim: describe_value(view.get_trait(group, name)) for view in self.claims}
                if len(set(values.values())) == 1:
                    groups.setdefault(values.popitem()[1], []).append(group)
                    continue
                for claim, value in values.items():
                    groups.setdefault(value, []).append(f"{group} on {claim}")
            yield name, (field.description or "").replace("`", ""), groups


def _format_minus_signs(text: str) -> str:
    return text.replace(" - ", " \N{MINUS SIGN} ")


def _get_descriptions(names: Iterable[str], components: Mapping[str, Component]) -> dict[str, str | None]:
    return {name: _format_minus_signs(components[name].description) if name in components else None for name in names}


def _iter_leaves(key: list[str], value: Any) -> Iterator[tuple[list[str], Any]]:
    """A sweep may give whole tables as values."""
    if is_labelled(value):
        yield from _iter_leaves(key, value["value"])
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _iter_leaves([*key, name], item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _iter_leaves(key, item)
    else:
        yield key, value
