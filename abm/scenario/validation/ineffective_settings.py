"""Finding settings that cannot have any effect, so that a null result would say nothing."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf
from typing import NamedTuple

from abm.errors import join_items
from abm.model import LEVERS, TACTICS, TRAITS, acts_under_belief, select_components
from abm.model.beliefs import BELIEF_MODELS
from abm.model.component import collect_by_name
from abm.model.feeds.rankings import list_rankings
from abm.model.settings import IneffectiveConditions, Situation, is_lever_used, is_trait_used
from abm.scenario.keys import join_key
from abm.scenario.schema.influences import Campaign, Intervention
from abm.scenario.schema.networks import GeneratedNetwork
from abm.scenario.schema.scenario import Scenario
from abm.scenario.schema.traits import Traits

LEVER_OF_OPTION = {"cue": "cue_weight", "poll": "norm_weight", "ranking": "ranking_weight"} | dict.fromkeys(
    ("label_share", "false_label_share", "label_delay"), "label_effect"
)
UNFADING_LEVERS = {"new_ties": "new ties do not fade", "message_strength": "a message acts in one step only"}
ALL_COMMITTED: IneffectiveConditions = {
    "cannot move committed agents": lambda situation: situation.group.committed == 1
}
POSTS_ONLY = "acts only on posts, which move no belief"
ALL_EXCLUDED = "it is exclusive, and earlier interventions reach everyone in its groups"


class IneffectiveSetting(NamedTuple):
    """A key on which no result depends, nor on any key below it."""

    key: list[str]
    reason: str
    is_stated: bool = False
    """Whether its value shows that the author expects an effect. If not, only varying it gets a warning."""

    @property
    def message(self) -> str:
        is_arm = self.key[0] == "arms" and len(self.key) == 2
        subject = f"Arm {self.key[1]!r}" if is_arm else join_key(self.key)
        return f"{subject} cannot have any effect{' on beliefs' * (POSTS_ONLY in self.reason)}: {self.reason}."


def list_ineffective_warnings(scenario: Scenario) -> Iterator[str]:
    """A warning for each stated setting that cannot have any effect."""
    yield from (setting.message for setting in find_ineffective_settings(scenario) if setting.is_stated)
    record, (first, last) = scenario.record, scenario.effect_window
    steps = record.measure_steps
    if steps and record.measures and scenario.arms and not any(first <= step <= last for step in steps):
        yield (
            f"record.measure_steps has no step in the window, {first} to {last}, so no effect on "
            f"{join_items(record.measures)} can be measured. Add one."
        )


def find_ineffective_settings(scenario: Scenario) -> Iterator[IneffectiveSetting]:
    """Those that follow from the scenario alone, without a run."""
    for name in ("name", "description"):
        yield IneffectiveSetting([name], "it is only a label")
    if not scenario.record.measures:
        is_stated = bool(scenario.record.measure_steps)
        yield IneffectiveSetting(["record", "measure_steps"], "record.measures is empty", is_stated)
    for index, campaign in enumerate(scenario.campaigns):
        if not any(getattr(campaign, tactic) for tactic in TACTICS):
            yield IneffectiveSetting(["campaigns", str(index)], f"{', '.join(TACTICS)} are all 0", is_stated=True)
    for arm in scenario.arms:
        yield from _find_ineffective_options(scenario, arm)
    if scenario.awaits_groups:
        return
    yield from _find_ineffective_group_settings(scenario)
    yield from _find_ineffective_feed_settings(scenario)
    actions = (each.action for interventions in scenario.arms.values() for each in interventions)
    if not (_has_custom_rules(scenario) or any(actions)):  # users' code may read any trait
        yield from _find_settings_of_other_models(scenario)
        yield from _find_ineffective_model_settings(scenario)
    for arm in scenario.arms:
        yield from _find_ineffective_interventions(scenario, arm)


def _find_ineffective_options(scenario: Scenario, arm: str) -> Iterator[IneffectiveSetting]:
    for index, intervention in enumerate(scenario.arms[arm]):
        levers, reasons = intervention.levers, {}
        if not intervention.is_limited:
            reasons["target"] = "a coverage of 1 reaches everyone"
        if not intervention.is_limited or intervention.target in ("random", "hubs", "bridges"):
            reasons["target_claim"] = "no agents are chosen by their credences or posts"
        for option, lever in LEVER_OF_OPTION.items():
            if not levers[lever]:
                reasons[option] = f"{lever} is 0"
        if not any(_can_overlap(intervention, each) for each in _list_earlier(scenario.arms[arm], index)):
            reasons["exclusive"] = "no earlier intervention of the arm reaches its groups"
        for option, reason in reasons.items():
            is_stated = getattr(intervention, option) != Intervention.model_fields[option].default
            yield IneffectiveSetting(["arms", arm, str(index), option], reason, is_stated)
        used = [lever for lever in levers if levers[lever]]
        if len(used) == 1 and used[0] in UNFADING_LEVERS and not intervention.action:
            yield IneffectiveSetting(["arms", arm, str(index), "half_life"], UNFADING_LEVERS[used[0]])


def _list_earlier(interventions: Sequence[Intervention], index: int) -> list[Intervention]:
    """In the order that `exclusive` uses: by first delivery, and then as listed."""
    start = min(interventions[index].at), index
    return [each for other_index, each in enumerate(interventions) if (min(each.at), other_index) < start]


def _can_overlap(later: Intervention, earlier: Intervention) -> bool:
    if earlier.action:  # it may set `agents.reached`
        return True
    is_disjoint = later.groups and earlier.groups and set(later.groups).isdisjoint(earlier.groups)
    return not earlier.reaches_nobody and not is_disjoint


def _find_ineffective_group_settings(scenario: Scenario) -> Iterator[IneffectiveSetting]:
    for trait, field in Traits.model_fields.items():
        if all(getattr(group, trait) is not None for group in scenario.groups.values()):
            reason = f"every group sets its own, as groups.NAME.{trait}"
            yield IneffectiveSetting(["agents", trait], reason, getattr(scenario.agents, trait) != field.default)
    if scenario.claims and all(claim.prior is not None for claim in scenario.claims.values()):
        is_stated = scenario.agents.prior != Traits.model_fields["prior"].default
        yield IneffectiveSetting(["agents", "prior"], "every claim sets its own, as claims.NAME.prior", is_stated)
    for name in scenario.claim_names:
        if all(group.prior is not None for group in scenario.select_claim(name).groups.values()):
            is_stated = scenario.claims[name].prior is not None
            yield IneffectiveSetting(["claims", name, "prior"], "every group sets its own prior", is_stated)
    if not is_trait_used(scenario, "rewire_rate"):
        yield IneffectiveSetting(["rules", "rewire_to"], "rewire_rate is 0", scenario.rules.rewire_to != "random")
        yield IneffectiveSetting(["rules", "rewire_claim"], "rewire_rate is 0", scenario.rules.rewire_claim is not None)
    for name, group in scenario.groups.items():
        if not group.committed:
            is_stated = group.committed_posts == "fabricated"
            yield IneffectiveSetting(["groups", name, "committed_posts"], "the group's committed share is 0", is_stated)
    if _has_one_group(scenario):
        for name in ("homophily", "placement", "mixing"):
            yield IneffectiveSetting(["network", name], "there is only one group")


def _find_ineffective_model_settings(scenario: Scenario) -> Iterator[IneffectiveSetting]:
    situations = _build_situations(scenario, list(scenario.groups), scenario.campaigns)

    def check_key(
        key: list[str], obstacles: IneffectiveConditions, groups: Sequence[str]
    ) -> Iterator[IneffectiveSetting]:
        if reason := _explain_obstacles(obstacles, [each for each in situations if each.group_name in groups]):
            yield IneffectiveSetting(key, reason)

    for name, trait in TRAITS.items():
        inheriting = [group for group, settings in scenario.groups.items() if getattr(settings, name) is None]
        yield from check_key(["agents", name], trait.ineffective_if, inheriting)
        for group in scenario.groups:
            yield from check_key(["groups", group, name], trait.ineffective_if, [group])
    for index, campaign in enumerate(scenario.campaigns):
        for name, tactic in TACTICS.items():
            yield from check_key(
                ["campaigns", str(index), name], tactic.ineffective_if, scenario.get_target_groups(campaign)
            )
    for component in select_components(scenario):
        for key, obstacles in component.settings.items():
            yield from check_key(key.split("."), obstacles, list(scenario.groups))


def _find_settings_of_other_models(scenario: Scenario) -> Iterator[IneffectiveSetting]:
    """The traits and rules that only another belief model reads."""
    reason = f"rules.belief = {scenario.rules.belief!r} does not use it"
    for name in (name for name in TRAITS if not acts_under_belief(name, scenario.rules.belief)):
        is_stated = getattr(scenario.agents, name) != Traits.model_fields[name].default
        yield IneffectiveSetting(["agents", name], reason, is_stated)
        for group, settings in scenario.groups.items():
            yield IneffectiveSetting(["groups", group, name], reason, getattr(settings, name) is not None)
    used = BELIEF_MODELS[scenario.rules.belief].settings
    for table, name in sorted({tuple(key.split(".")) for each in BELIEF_MODELS.values() for key in each.settings}):
        if f"{table}.{name}" not in used:
            settings = getattr(scenario, table)
            is_stated = getattr(settings, name) != type(settings).model_fields[name].default
            yield IneffectiveSetting([table, name], reason, is_stated)


def _find_ineffective_feed_settings(scenario: Scenario) -> Iterator[IneffectiveSetting]:
    if not (feed := scenario.feed):
        return
    belief, is_ranked = scenario.rules.belief, feed.ranking != "random"
    if feed.candidates == 1:
        yield IneffectiveSetting(["feed", "ranking"], "feed.candidates is 1", is_ranked)
    elif not _has_custom_rules(scenario) and not acts_under_belief("ranking_weight", belief):
        yield IneffectiveSetting(["feed", "ranking"], f"it {POSTS_ONLY} under rules.belief = {belief!r}", is_ranked)
    if list_rankings(scenario) == ["random"]:
        yield IneffectiveSetting(["feed", "candidates"], "the random ranking always takes the first candidate")


def _has_custom_rules(scenario: Scenario) -> bool:
    rules = scenario.rules
    return bool(rules.update or rules.social or scenario.processes or rules.belief not in BELIEF_MODELS)


def _find_ineffective_interventions(scenario: Scenario, arm: str) -> Iterator[IneffectiveSetting]:
    interventions = scenario.arms[arm]
    blocked = [_explain_blocked_levers(scenario, each) for each in interventions]
    reasons = [_explain_intervention(scenario, arm, index, levers) for index, levers in enumerate(blocked)]
    if all(reasons):
        reason = "; ".join(dict.fromkeys(part for each in reasons for part in each)) or "it has no interventions"
        yield IneffectiveSetting(["arms", arm], reason, is_stated=True)
    exclusive_indices = {index for index, each in enumerate(interventions) if each.exclusive}
    for index in range(len(interventions)):
        key = ["arms", arm, str(index)]
        # Even without an effect of its own, it decides whom another, exclusive intervention skips.
        if reasons[index] and exclusive_indices <= {index}:
            yield IneffectiveSetting(key, "; ".join(reasons[index]), is_stated=reasons[index] == [ALL_EXCLUDED])
        for name, lever in (dict(zip(LEVERS, LEVERS, strict=True)) | LEVER_OF_OPTION).items():
            if lever in blocked[index] and (
                name == lever or not _explain_options(scenario, interventions[index], lever)
            ):
                yield IneffectiveSetting([*key, name], blocked[index][lever])


def _explain_intervention(scenario: Scenario, arm: str, index: int, blocked_levers: dict[str, str]) -> list[str]:
    """The reasons why an intervention does nothing. There are none if it may act."""
    intervention = scenario.arms[arm][index]
    levers = [lever for lever, value in intervention.levers.items() if value]
    delivery, last = min(intervention.at), _get_window_end(scenario)
    if intervention.reshare_limit is not None:
        levers.append("reshare_reduction")
    if not levers and not intervention.action:
        return ["every lever is 0"]
    if intervention.reaches_nobody:
        return [f"its {'count' if intervention.count == 0 else 'coverage'} is 0"]
    if delivery > last:
        return [f"it is delivered at step {delivery}, after the window ends at step {last}"]
    if intervention.exclusive and not intervention.action:
        earlier = _list_earlier(scenario.arms[arm], index)
        covered = {group for each in earlier if not each.partial for group in scenario.get_target_groups(each)}
        if covered.issuperset(scenario.get_target_groups(intervention)):
            return [ALL_EXCLUDED]
    if levers and all(lever in blocked_levers for lever in levers):
        return [blocked_levers[lever] for lever in levers]
    return []


def _explain_blocked_levers(scenario: Scenario, intervention: Intervention) -> dict[str, str]:
    """The levers that have nothing to act on in any eligible group, each with the reason."""
    if intervention.action or _has_custom_rules(scenario):
        return {}  # users' code may do anything
    delivery, last = min(intervention.at), _get_window_end(scenario)
    campaigns = [each for each in scenario.campaigns if each.start <= last]
    situations = _build_situations(scenario, scenario.get_target_groups(intervention), campaigns, delivery)
    situations = [each for each in situations if each.scenario.is_acted_on(intervention)]
    belief, reasons = scenario.rules.belief, {}
    for name, lever in (LEVERS | collect_by_name([BELIEF_MODELS[belief]], "levers")).items():
        obstacles = {**lever.ineffective_if, **({} if lever.reaches_committed else ALL_COMMITTED)}
        reasons[name] = _explain_obstacles(obstacles, situations, f"{name} ")
        if not acts_under_belief(name, belief):
            reasons[name] = f"{name} {POSTS_ONLY if lever.beliefs else 'is not used'} under rules.belief = {belief!r}"
        reasons[name] = reasons[name] or _explain_options(scenario, intervention, name)
    return {name: reason for name, reason in reasons.items() if reason}


def _explain_options(scenario: Scenario, intervention: Intervention, lever: str) -> str:
    """Why the options of `lever` leave it without effect, if they do. Varying those options can have an effect."""
    belief = scenario.rules.belief
    if lever == "label_effect" and not intervention.label_share and not intervention.false_label_share:
        return "label_share and false_label_share are 0"
    if lever == "label_effect" and intervention.label_delay and not acts_under_belief("reshare_reduction", belief):
        return f"label_effect with a label_delay {POSTS_ONLY} under rules.belief = {belief!r}"
    if lever == "ranking_weight" and list_rankings(scenario) == [intervention.ranking]:
        return f"feed.ranking is {intervention.ranking!r} already"
    return ""


def _build_situations(
    scenario: Scenario, groups: Sequence[str], campaigns: Sequence[Campaign], first_step: int = 0
) -> list[Situation]:
    """One for each claim and each of `groups`."""
    committed = [group for group in scenario.groups.values() if group.committed]
    has_items = is_trait_used(scenario, "media_share") or bool(committed) or is_lever_used(scenario, "message_strength")
    has_fabrications = (
        any(group.committed_posts == "fabricated" for group in committed)
        or is_trait_used(scenario, "false_share")
        or any(each.false_share for each in campaigns)
    )
    situations = []
    for claim, group in product(scenario.split_claims(), groups):
        active = [each for each in campaigns if claim.is_acted_on(each) and group in scenario.get_target_groups(each)]
        used = (name for name in TACTICS for each in active if getattr(each, name) and (each.end or inf) >= first_step)
        situations.append(
            Situation(claim, group, frozenset(used), has_items, has_fabrications, not _has_one_group(scenario))
        )
    return situations


def _explain_obstacles(obstacles: IneffectiveConditions, situations: Sequence[Situation], prefix: str = "") -> str:
    """The last reason that applies in each situation, or nothing if one of them has none."""
    reasons = []
    for situation in situations:
        reasons.append(next((reason for reason in reversed(list(obstacles)) if obstacles[reason](situation)), ""))
        if not reasons[-1]:
            return ""
    return "; ".join(prefix + reason for reason in dict.fromkeys(reasons))


def _get_window_end(scenario: Scenario) -> int:
    """Unlike `effect_window`, this takes no pass over the arms."""
    return scenario.window[1] if scenario.window else scenario.steps


def _has_one_group(scenario: Scenario) -> bool:
    # Groups that come from a file are not known yet.
    return len(scenario.groups) == 1 and isinstance(scenario.network, GeneratedNetwork)
