"""A whole scenario, and the checks that involve more than one of its tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise, product
from typing import Annotated, Any, Literal, NamedTuple, NoReturn, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from abm.errors import InputError, join_items, suggest_names
from abm.model import TRAITS
from abm.model.settings import Range
from abm.model.stages import MAX_CLAIMS
from abm.scenario.schema.distributions import FromColumn
from abm.scenario.schema.fields import MAX_REPLICATES, MAX_STEPS, OneOrMore, SettingError, Settings
from abm.scenario.schema.influences import SCENARIO_FORMAT, Campaign, Intervention, Process
from abm.scenario.schema.input_files import InputFile
from abm.scenario.schema.networks import NETWORKS, BlocksNetwork, NetworkSettings, check_placement
from abm.scenario.schema.optimization import Optimization, Option
from abm.scenario.schema.recording import Record, Step
from abm.scenario.schema.rules import Claim, Feed, Rules, World
from abm.scenario.schema.sweeps import Sweep
from abm.scenario.schema.traits import Group, Traits
from abm.scenario.schema.uncertainty import Uncertainty
from abm.scenario.schema.user_data import FILE_KEYS, FileNetwork, Survey

CONTROL = "control"
WHOLE = "all"
EVERYONE = "everyone"
MAX_GROUPS = 1000
SHARE_TOLERANCE = 2.5e-4
MAX_TIMESERIES_ROWS = 200_000_000


class ColumnTrait(NamedTuple):
    """A setting that takes a trait from a column, and where it applies."""

    setting: FromColumn
    groups_by_name: tuple[tuple[str, tuple[int, ...]], ...]
    """The trait's name, as `qualify_name` gives it for each claim, with the indices of the groups."""


class Scenario(Settings):
    """A society, what happens to it, and the arms to compare."""

    format: Annotated[int, Range(1, SCENARIO_FORMAT)] = SCENARIO_FORMAT
    """The version of the scenario format that the file is written in. It fixes the lever values of each kind."""
    name: str = "scenario"
    """Names the figures and the default results directory. In a file it defaults to the file's name."""
    description: str = ""
    """The question that the scenario asks."""
    steps: Annotated[int, Range(1, MAX_STEPS)] = 150
    """Number of steps after step 0."""
    replicates: Annotated[int, Range(1, MAX_REPLICATES)] = 30
    """Number of independent societies. Every arm runs on each."""
    seed: Annotated[int, Range(0, 2**63 - 1)] = 1
    """Fixes every random draw."""
    window: tuple[Step, Step] | None = None
    """The first and last step that effects average over. Default: from the earliest delivery to the end."""
    min_effect: Annotated[float, Range(0, 1)] = 0.005
    """An effect whose interval lies within plus or minus this is "negligible". For measures from 0 to 1."""

    network: NetworkSettings = BlocksNetwork()
    """Who hears whom."""
    survey: Survey | None = None
    """People to draw the agents from."""
    world: World | None = None
    """The claim and the evidence, if there is one claim."""
    claims: dict[str, Claim] = {}
    """Up to 8 claims by name, in place of `[world]`."""
    feed: Feed | None = None
    """How posts reach their readers."""
    rules: Rules = Rules()
    """The equations in use."""
    record: Record = Record()
    """What is kept."""
    agents: Traits = Traits()
    """The traits of every agent."""
    groups: Annotated[dict[str, Group], Field(min_length=1, max_length=MAX_GROUPS)] = {EVERYONE: Group()}
    """The groups, by name."""
    campaigns: Annotated[OneOrMore[Campaign], Field(max_length=1000)] = ()
    """Campaigns, which act in every arm."""
    processes: Annotated[OneOrMore[Process], Field(max_length=100)] = ()
    """Functions of your own, which act in every arm."""
    arms: Annotated[dict[str, Annotated[OneOrMore[Intervention], Field(max_length=100)]], Field(max_length=1000)] = {}
    """Each arm's interventions, by name. `control` has none and always runs."""
    parameters: dict[str, Annotated[float, Range(-1e30, 1e30)]] = {}
    """Numbers for the named parameters of your own extensions."""
    sweep: Sweep | None = None
    """Settings to vary, which makes the scenario a whole study."""
    uncertainty: Uncertainty | None = None
    """What `abm robustness` varies."""
    optimization: Optimization | None = None
    """What `abm optimize` searches for."""

    _claim: str | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _add_default_world(cls, table: Any) -> Any:
        needs_world = isinstance(table, Mapping) and table.get("world") is None and not table.get("claims")
        return {**table, "world": {}} if needs_world else table

    @model_validator(mode="before")
    @classmethod
    def _reject_newer_format(cls, table: Any) -> Any:
        version = table.get("format") if isinstance(table, dict) else None
        if isinstance(version, int) and version > SCENARIO_FORMAT:
            raise SettingError("format", f" = {version}: this release reads up to {SCENARIO_FORMAT}. Upgrade abm.")
        return table

    @field_validator("arms")
    @classmethod
    def _apply_format(cls, arms: dict[str, tuple[Intervention, ...]], info: ValidationInfo) -> Any:
        version = info.data.get("format", SCENARIO_FORMAT)
        return {name: tuple(each.copy_with_format(version) for each in arm) for name, arm in arms.items()}

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        _check_names("arms", list(self.arms), CONTROL, "the arm with no intervention, which always runs")
        _check_names("groups", list(self.groups), WHOLE, "the whole society in the results")
        _check_claims(self)
        self.record.check_conditional_columns(self.feed is not None, bool(self.claims))
        _check_data_sources(self)
        if isinstance(self.network, FileNetwork) or self.has_fixed_network:  # the first test narrows the type
            _check_matches(self)
        elif not self.groups_by_value or any(group.share for group in self.groups.values()):
            _check_shares(self, self.network.size)
            if not self.sweep:  # its points are checked, and may all differ from it
                check_placement(self.network, list(self.groups), self.compute_group_sizes(self.network.size))
        lists: dict[str, Sequence[Campaign | Intervention | Process]] = {
            f"arms.{name}": arm for name, arm in self.arms.items()
        }
        lists = {"campaigns": self.campaigns, "processes": self.processes, **lists}
        if self.optimization:
            _check_claim_names(self, "optimization.claims", self.optimization.claims or ())
            lists["optimization.options"] = [each.build_intervention(self.format) for each in self.optimization.options]
        for key, influences in lists.items():
            for index, influence in enumerate(influences):
                _check_influence(self, f"{key}.{index}", influence)
        if self.window and not self.window[0] <= self.window[1] <= self.steps:
            problem = f"must be [first, last] with first <= last <= steps = {self.steps}."
            raise SettingError("window", f" = {list(self.window)}: {problem}")
        if self.timeseries_row_count > MAX_TIMESERIES_ROWS:
            raise SettingError(
                "replicates",
                f" = {self.replicates:,}: with these arms, steps and groups that makes "
                f"{self.timeseries_row_count:,} rows of results; the limit is {MAX_TIMESERIES_ROWS:,}.",
            )
        for key, steps in (("snapshots", self.record.snapshots), ("measure_steps", self.record.measure_steps)):
            if steps and max(steps) > self.steps:
                raise SettingError(f"record.{key}", f": step {max(steps)} is after the last, steps = {self.steps}.")
        return self

    def __iter__(self) -> NoReturn:
        # Mesa's batch_run takes anything iterable for a list of values to try.
        raise TypeError("a Scenario is not iterable")

    @property
    def arm_names(self) -> tuple[str, ...]:
        return (CONTROL, *self.arms)

    @property
    def effect_window(self) -> tuple[int, int]:
        deliveries = (self.get_first_delivery(arm) for arm in self.arms)
        return self.window or (min((step for step in deliveries if step), default=1), self.steps)

    @property
    def timeseries_row_count(self) -> int:
        return len(self.arm_names) * self.replicates * (self.steps + 1) * (len(self.groups) + 1) * self.claim_count

    @property
    def claim(self) -> str | None:
        """The claim's name, in a scenario from `select_claim`."""
        return self._claim

    @property
    def claim_names(self) -> tuple[str, ...]:
        """The values of the results' `claim` column. There are none under `[world]`, or after `select_claim`."""
        return () if self.world else tuple(self.claims)

    @property
    def claim_count(self) -> int:
        return len(self.claim_names) or 1

    @property
    def truth(self) -> bool:
        assert self.world, "With several claims, call select_claim first."
        return self.world.truth

    @property
    def links(self) -> dict[str, float]:
        return self.world.links if isinstance(self.world, Claim) else {}

    @property
    def gateway(self) -> str | None:
        return self.world.gateway if isinstance(self.world, Claim) else None

    @property
    def rewire_claim(self) -> str | None:
        return self.rules.rewire_claim or next(iter(self.claims), None)

    def select_claim(self, name: str) -> Self:
        """A view with this claim as its `world`, its groups' settings for it, and the campaigns that act on it."""
        if name not in self.claim_names:
            raise InputError(f"claim = {name!r} is unknown. {suggest_names(name, self.claim_names)}")
        groups = {}
        for key, group in self.groups.items():
            overrides = {setting: value for setting, value in (group.claims or {}).get(name, ()) if value is not None}
            groups[key] = group.model_copy(update=overrides)
        campaigns = tuple(each for each in self.campaigns if name in (each.claims or [name]))
        claim = self.claims[name]
        agents = self.agents if claim.prior is None else self.agents.model_copy(update={"prior": claim.prior})
        view = self.model_copy(update={"world": claim, "agents": agents, "groups": groups, "campaigns": campaigns})
        view._claim = name
        return view

    def split_claims(self) -> list[Self]:
        """`select_claim` of each claim or, if there is only a `world`, the scenario itself."""
        return [self] if self.world else [self.select_claim(name) for name in self.claims]

    def is_acted_on(self, influence: Campaign | Intervention | Process) -> bool:
        """Whether `influence` acts on this scenario's claim."""
        return not influence.claims or self.claim in influence.claims

    def qualify_name(self, name: str) -> str:
        """A name, as of a random stream, made distinct for this scenario's claim."""
        return name if self.claim is None else f"{name}/claim/{self.claim}"

    @property
    def has_fixed_network(self) -> bool:
        """Whether the ties and the groups are read from data, and so are the same in every replicate."""
        return isinstance(self.network, FileNetwork) or getattr(self.network, "group_by", None) is not None

    @property
    def groups_by_value(self) -> bool:
        """Whether data, and not shares, say who is in which group."""
        settings = (vars(table) for table in (self.network, self.survey) if table)
        return any(each.get("group_by") is not None or each.get("communities") for each in settings)

    @property
    def awaits_groups(self) -> bool:
        """Whether its groups are unknown until the network's data has been read."""
        return self.groups_by_value and list(self.groups) == [EVERYONE] and self.groups[EVERYONE] == Group()

    @property
    def input_files(self) -> dict[tuple[str, str], InputFile]:
        """By table and key."""
        files = {(table, key): getattr(getattr(self, table), key, None) for table, key in FILE_KEYS}
        return {key: file for key, file in files.items() if file is not None}

    @property
    def column_traits(self) -> dict[str, ColumnTrait]:
        """By dotted key, over all claims."""
        found: dict[str, tuple[FromColumn, dict[str, list[int]]]] = {}
        for view, trait in product(self.split_claims(), TRAITS):
            for index, group in enumerate(view.groups):
                if isinstance(setting := view.get_trait(group, trait), FromColumn):
                    _, groups_by_name = found.setdefault(view.find_trait_key(group, trait), (setting, {}))
                    groups_by_name.setdefault(view.qualify_name(trait), []).append(index)
        return {
            key: ColumnTrait(setting, tuple((name, tuple(indices)) for name, indices in groups_by_name.items()))
            for key, (setting, groups_by_name) in found.items()
        }

    def find_trait_key(self, group: str, name: str) -> str:
        """The dotted key of the setting that `get_trait` returns."""
        settings = self.groups[group]
        if getattr((settings.claims or {}).get(self.claim or ""), name, None) is not None:
            return f"groups.{group}.claims.{self.claim}.{name}"
        if getattr(settings, name) is not None:
            return f"groups.{group}.{name}"
        return f"agents.{name}" if getattr(self.world, name, None) is None else f"claims.{self.claim}.{name}"

    def list_named_columns(self, table: Literal["network", "survey"]) -> frozenset[str]:
        """The columns that settings name in the network's tables, or in the survey. Traits come from any survey."""
        keys = ("group_by", "cluster_by", "weight", "source", "target", "nodes_id", "join_on")
        names = [getattr(getattr(self, table), key, None) for key in keys]
        if (table == "survey") == (self.survey is not None):
            names += [each.setting.column for each in self.column_traits.values()]
        return frozenset(name for name in names if isinstance(name, str))

    def get_interventions(self, arm: str) -> tuple[Intervention, ...]:
        return () if arm == CONTROL else self.arms[arm]

    def list_influences(self, arm: str) -> list[Intervention | Campaign]:
        return [*self.get_interventions(arm), *self.campaigns]

    def get_first_delivery(self, arm: str) -> int | None:
        return min((min(intervention.at) for intervention in self.get_interventions(arm)), default=None)

    def get_target_groups(self, influence: Campaign | Intervention | Process) -> tuple[str, ...]:
        return influence.groups or tuple(self.groups)

    def get_trait(self, group: str, name: str) -> Any:
        """A group's own number or distribution for a trait, or else everyone's."""
        own = getattr(self.groups[group], name)
        return getattr(self.agents, name) if own is None else own

    def compute_group_sizes(self, agent_count: int) -> list[int]:
        """The exact sizes that the shares give, by cumulative rounding."""
        shares = list(accumulate(group.share or 1 for group in self.groups.values()))
        ends = [0, *(round(agent_count * share / shares[-1]) for share in shares[:-1]), agent_count]
        return [stop - start for start, stop in pairwise(ends)]


def _check_names(table: str, names: list[str], reserved: str, meaning: str) -> None:
    for name in names:
        if name.strip().lower() == reserved:
            raise SettingError(f"{table}.{name}", f": {reserved!r} names {meaning}. Choose another name.")
        if not name.strip() or not name.isprintable():
            raise SettingError(f"{table}.{name!r}", ": a name must be one line of visible text.")


def _check_claims(scenario: Scenario) -> None:
    if scenario.claims and scenario.world:
        raise SettingError("world", " cannot stand beside [claims]. Move its settings into a table [claims.NAME].")
    if len(scenario.claims) > MAX_CLAIMS:
        raise SettingError("claims", f": there are {len(scenario.claims)}; the limit is {MAX_CLAIMS}.")
    _check_names("claims", list(scenario.claims), WHOLE, "the whole society in the results")
    for name, claim in scenario.claims.items():
        for key, others in (("links", claim.links), ("gateway", [claim.gateway])):
            if name in others:
                raise SettingError(f"claims.{name}.{key}", f": {name!r} is this claim itself. Name another claim.")
            _check_claim_names(scenario, f"claims.{name}.{key}", others)
    for name, group in scenario.groups.items():
        _check_claim_names(scenario, f"groups.{name}.claims", group.claims or ())
    _check_claim_names(scenario, "rules.rewire_claim", [scenario.rules.rewire_claim])


def _check_claim_names(scenario: Scenario, key: str, names: Iterable[str | None]) -> None:
    for name in names:
        if name is not None and name not in scenario.claims:
            advice = suggest_names(name, scenario.claims) if scenario.claims else "Define it as a table [claims.NAME]."
            raise SettingError(key, f": there is no claim {name!r}. {advice}")


def _check_data_sources(scenario: Scenario) -> None:
    survey, network = scenario.survey, scenario.network
    if survey and not scenario.column_traits and (survey.group_by is None or scenario.has_fixed_network):
        example = 'agents.prior = {column = "answer", scale = [1, 7]}'
        advice = "Take" if scenario.has_fixed_network else "Set survey.group_by, or take"
        raise SettingError("survey", f" is not used. {advice} a trait from it: {example}.")
    is_ungrouped = isinstance(network, FileNetwork) and not (network.group_by or network.communities)
    if survey and survey.group_by and is_ungrouped:
        problem = "It names the node attribute whose groups draw from the groups of survey.group_by."
        raise SettingError("network.group_by", f" is missing. {problem}")
    for key, (setting, _) in scenario.column_traits.items():
        if not survey and not isinstance(network, FileNetwork):
            raise SettingError(f"{key}.column", ": there is no table to take it from. Set survey.path or network.path.")
        if not survey and setting.missing == "drop":
            raise SettingError(f"{key}.missing", ' = "drop" is for a survey. Here, give "mean" or a value.')


def _check_shares(scenario: Scenario, agent_count: int) -> None:
    for name, group in scenario.groups.items():
        if group.match is not None and not scenario.groups_by_value:
            problem = "is for a network from a file, or a survey with group_by. Give a share here."
            raise SettingError(f"groups.{name}.match", f" {problem}")
        if group.share is None and len(scenario.groups) > 1:
            raise SettingError(f"groups.{name}.share", " is missing. Each group needs one, and they sum to 1.")
    shares = {name: group.share or 1 for name, group in scenario.groups.items()}
    if abs(sum(shares.values()) - 1) > SHARE_TOLERANCE:
        parts = join_items(f"{name} {share:g}" for name, share in shares.items())
        raise SettingError(
            "groups", f": the shares ({parts}) sum to {sum(shares.values()):.7g}, not 1. Write a third as 0.3333."
        )
    for (name, share), size in zip(shares.items(), scenario.compute_group_sizes(agent_count), strict=True):
        if size < 1:
            problem = f"leaves the group empty when network.size = {agent_count}. Raise one of the two."
            raise SettingError(f"groups.{name}.share", f" = {share:g}: {problem}")


def _check_matches(scenario: Scenario) -> None:
    for name, group in scenario.groups.items():
        if group.share is not None:
            raise SettingError(f"groups.{name}.share", " is for a generated network. Give a match here.")
        if not scenario.groups_by_value and (group.match is not None or len(scenario.groups) > 1):
            raise SettingError("network.group_by", " is missing. It names the node attribute that groups match.")


def _check_influence(scenario: Scenario, key: str, influence: Campaign | Intervention | Process) -> None:
    _check_claim_names(scenario, f"{key}.claims", influence.claims or ())
    if isinstance(influence, Intervention):
        _check_claim_names(scenario, f"{key}.target_claim", [influence.target_claim])
        if influence.levers["ranking_weight"] and scenario.feed is None:
            raise SettingError(
                f"{key}.ranking", ' changes a feed, and there is none. Add [feed] with ranking = "random".'
            )
    for group in influence.groups or ():
        if group not in scenario.groups and not scenario.awaits_groups:
            problem = f"there is no group {group!r}. {suggest_names(group, scenario.groups)}"
            raise SettingError(f"{key}.groups", f": {problem} Leave the key out for all groups.")
    too_late = f"comes after the last step, steps = {scenario.steps}."
    if isinstance(influence, Intervention):
        if max(influence.at) > scenario.steps:
            raise SettingError(f"{key}.at", f": the delivery at step {max(influence.at)} {too_late}")
    elif influence.start > scenario.steps:
        raise SettingError(f"{key}.start", f" = {influence.start}: {too_late}")
    elif influence.end is not None and influence.end < influence.start:
        raise SettingError(f"{key}.end", f" = {influence.end}: must be at least start = {influence.start}.")


# Where each kind of settings goes in a file.
TABLES: dict[str, type[Settings]] = {
    "the top level, above every table": Scenario,
    **{f'[network] with kind = "{kind}"': model for kind, model in NETWORKS.items()},
    "[survey]": Survey,
    "[world]": World,
    "[claims.NAME]": Claim,
    "[feed]": Feed,
    "[rules]": Rules,
    "[record]": Record,
    "[agents]": Traits,
    "[groups.NAME]": Group,
    "[[campaigns]]": Campaign,
    "[[processes]]": Process,
    "[[arms.NAME]]": Intervention,
    "[sweep]": Sweep,
    "[uncertainty]": Uncertainty,
    "[optimization]": Optimization,
    "[[optimization.options]]": Option,
}
