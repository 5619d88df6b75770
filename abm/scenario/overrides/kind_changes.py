"""Which settings of a generated network or an intervention are kept when overrides change its kind or reach."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import Any

from abm.model import LEVERS
from abm.scenario.keys import covers_key, join_key, split_key
from abm.scenario.schema.fields import to_list
from abm.scenario.schema.influences import DEFAULT_HALF_LIFE, KINDS_BY_FORMAT, PLATFORM_KINDS, SCENARIO_FORMAT
from abm.scenario.schema.networks import GENERATED_NETWORKS, get_network_kind
from abm.scenario.schema.networkx_generators import NETWORKX_GENERATORS, FixedSizeGenerator, takes_degree

PLACEMENT_KEYS = {"homophily", "placement", "mixing", "group_by"}
GENERATOR_KEYS = {"generator", "arguments", "group_by"}
# A stored scenario.toml of any format lists these.
LEVERS_OF_EVERY_FORMAT = {
    *("bias_reduction", "discernment_gain", "false_alarm_gain", "trust_gain", "accuracy_gain", "conformity_reduction"),
    *("identity_reduction", "doubt_resistance", "consensus_resistance", "norm_weight", "cue_weight", "new_ties"),
}


def describe_placement(network: Any) -> str | None:
    """How a generated network's table, validated or not, places the groups."""
    if not isinstance(network, dict) or (kind := get_network_kind(network)) not in GENERATED_NETWORKS:
        return None
    if "homophily" not in (fields := GENERATED_NETWORKS[kind].model_fields):
        return "no homophily"
    if network.get("mixing") is not None:
        return "a mixing matrix"
    homophily = network.get("homophily", fields["homophily"].default)
    if (placement := network.get("placement")) or homophily is None:
        return "no homophily" if placement in ("mixed", None) else f'placement = "{placement}"'
    return f"homophily = {homophily}"


def list_placement_warnings(before: str | None, network: Any, overrides: Mapping[str, Any]) -> list[str]:
    """A warning, if a new kind of network has changed how groups are placed, and so more than its structure."""
    after = describe_placement(network)
    is_requested = any(
        key == "network" or key.removeprefix("network.").split(".")[0] in PLACEMENT_KEYS for key in overrides
    )
    if is_requested or None in (before, after) or before == after:
        return []
    return [
        f"network.kind = {get_network_kind(network)!r} has {after}, where the scenario had {before}, so more than the "
        'structure differs. To compare structure alone, put placement = "mixed" in the scenario\'s [network].'
    ]


def drop_superseded_settings(table: dict[str, Any], overrides: Mapping[str, Any]) -> None:
    """Before overrides are applied, drop the settings that they leave without meaning. All others carry over."""
    network = table.get("network")
    changes = {key.split(".")[1]: value for key, value in overrides.items() if key.startswith("network.")}
    if not isinstance(network, dict) or not changes:
        return
    old = get_network_kind(network)
    new = str(changes.get("kind", old))
    if old not in GENERATED_NETWORKS or new not in GENERATED_NETWORKS:
        return
    dropped = GENERATED_NETWORKS[old].model_fields.keys() - GENERATED_NETWORKS[new].model_fields.keys()
    if new != old or changes.get("generator", network.get("generator")) != network.get("generator"):
        dropped |= GENERATOR_KEYS
    if changes.keys() & PLACEMENT_KEYS:
        dropped |= PLACEMENT_KEYS - changes.keys()  # an override of one entry of mixing keeps the others
    if new == "networkx" and changes.keys() & {"kind", "generator", "arguments"}:
        generator = str(changes.get("generator", network.get("generator")))
        if isinstance(NETWORKX_GENERATORS.get(generator), FixedSizeGenerator):
            dropped.add("size")
        if not takes_degree(generator):
            dropped.add("mean_degree")
    for key in dropped:
        network.pop(key, None)


def drop_superseded_reach(table: dict[str, Any], overrides: Mapping[str, Any]) -> None:
    """Before overrides are applied: a new `count` replaces an intervention's `coverage`, and the reverse."""
    for name, other in (("count", "coverage"), ("coverage", "count")):
        patterns = [
            split_key(key) for key, value in overrides.items() if key.endswith(f".{name}") and value is not None
        ]
        for key, intervention in _list_interventions(table) if patterns else ():
            if any(covers_key(pattern, [*key, name]) for pattern in patterns):
                intervention.pop(other, None)


def drop_inherited_levers(table: dict[str, Any], overrides: Mapping[str, Any]) -> list[str]:
    """Before overrides change a kind, drop the levers and half-life that a stored scenario copied from the old one.

    Returns warnings. An intervention that lists only some levers was written by hand, and keeps all its settings.
    """
    new_kinds = [(split_key(key), value) for key, value in overrides.items() if key.endswith(".kind")]
    version = next((each for each in KINDS_BY_FORMAT if each == table.get("format")), SCENARIO_FORMAT)
    messages = []
    for key, intervention in _list_interventions(table) if new_kinds else ():
        old_kind = str(intervention.get("kind"))
        is_changed = any(covers_key(pattern, [*key, "kind"]) and kind != old_kind for pattern, kind in new_kinds)
        if is_changed and intervention.keys() >= LEVERS_OF_EVERY_FORMAT:
            old_levers = KINDS_BY_FORMAT[version].get(old_kind, {})
            defaults = (
                dict.fromkeys(LEVERS, 0.0)
                | old_levers
                | {"half_life": inf if old_kind in PLATFORM_KINDS else DEFAULT_HALF_LIFE}
            )
            for name, default in defaults.items():
                if intervention.get(name) == default:
                    del intervention[name]
            messages.append(
                f"{join_key(key)} lists every lever, as a stored scenario.toml does, so the levers and half_life "
                f"at the values of {old_kind!r} take the new kind's values. To keep one, set it together with the "
                "kind, or list in the file only the levers to keep."
            )
    return messages


def _list_interventions(table: dict[str, Any]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """With their keys. `table` has not been validated."""
    arms = table.get("arms")
    for arm, interventions in arms.items() if isinstance(arms, dict) else ():
        for index, intervention in enumerate(to_list(interventions)):
            if isinstance(intervention, dict):
                yield ["arms", str(arm), str(index)], intervention
