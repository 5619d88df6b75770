"""Users' own interventions and processes: what they see of the society, and may change."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abm.engine.arm_state import ArmState
from abm.errors import InputError, suggest_names
from abm.extend import Extension, find_extension
from abm.model import TRAITS
from abm.model.settings import UNIT
from abm.randomness import build_generator
from abm.scenario import Intervention
from abm.scenario.schema.influences import Process

WRITABLE = ("credence", "reached", *TRAITS)
READ_ONLY = ("report", "silent", "committed", "perceived_support", "degree", "post", "false_post")


def _set_read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


class Agents:
    """Arrays with an entry for each agent, as the last step left them. Changes count for the `reached` only."""

    _state: ArmState
    _claim: int
    _purpose: str
    _traits: dict[str, NDArray[np.float64]]
    step: int
    credence: NDArray[np.float64]
    reached: NDArray[np.bool_]

    def __init__(self, state: ArmState, claim: int, purpose: str, reached: NDArray[np.bool_]) -> None:
        scenario = state.context.by_claim[claim]
        vars(self).update(
            {name: _set_read_only(state.get_values(name, claim=claim)) for name in READ_ONLY},
            _state=state,
            _claim=claim,
            _purpose=scenario.qualify_name(purpose),
            claim=scenario.claim,
            _traits={},
            step=state.step + 1,
            replicate=state.context.replicate,
            truth=scenario.truth,
            credence=state.get_values("credence", claim=claim),
            reached=reached.copy(),
        )

    def __len__(self) -> int:
        return len(self.credence)

    @cached_property
    def group(self) -> NDArray[np.str_]:
        context = self._state.context
        return _set_read_only(np.repeat(list(context.scenario.groups), context.network.group_sizes))

    @cached_property
    def id(self) -> NDArray[Any]:
        rows, names = self._state.context.network.get_listed_agents()
        return _set_read_only(names["id"][np.argsort(rows)])

    @cached_property
    def ties(self) -> Any:
        return self._state.network.listens.astype(np.float64)

    @cached_property
    def rng(self) -> np.random.Generator:
        context = self._state.context
        return build_generator(context.scenario.seed, context.replicate, f"{self._purpose}/{self.step}")

    def __getattr__(self, name: str) -> NDArray[np.float64]:
        if name not in TRAITS:
            public = [each for each in (*dir(self), *TRAITS) if not each.startswith("_")]
            raise AttributeError(f"agents have no {name!r}. {suggest_names(name, public)}")
        if name not in self._traits:
            self._traits[name] = self._state.get_values(name, claim=self._claim)
        return self._traits[name]

    def __setattr__(self, name: str, values: ArrayLike) -> None:
        if name not in WRITABLE:
            raise AttributeError(f"agents.{name} cannot be set. {suggest_names(name, WRITABLE)}")
        if name == "reached" and np.asarray(values).dtype != bool:
            raise TypeError("agents.reached takes True or False for each agent, such as agents.degree > 10.")
        getattr(self, name)[:] = values


def preview_action(state: ArmState, position: int, reached: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whom an intervention's function would reach before the coming step. `state` does not change."""
    intervention = state.context.scenario.get_interventions(state.arm)[position]
    call = _prepare_action(state, position, reached)[1]
    masks = [call(claim).reached for claim in _list_claims(state, intervention)]
    return np.logical_or.reduce(masks)  # type: ignore[no-any-return]


def apply_action(state: ArmState, position: int) -> None:
    """The function runs once for each claim. Its levers then act on all whom any of those calls reached."""
    intervention, reached = (
        state.context.scenario.get_interventions(state.arm)[position],
        state.schedule.reached[position],
    )
    action, call = _prepare_action(state, position, reached)
    checks = state.step + 1 in intervention.at
    masks = [_apply_changes(state, action, call, claim, checks) for claim in _list_claims(state, intervention)]
    reached[:] = np.logical_or.reduce(masks)
    state.reached_by_actions[position] = reached | state.reached_by_actions.get(position, False)


def apply_process(state: ArmState, position: int) -> None:
    scenario = state.context.scenario
    process = scenario.processes[position]
    in_groups = [group in scenario.get_target_groups(process) for group in scenario.groups]
    reached = np.repeat(in_groups, state.context.network.group_sizes) & ~state.context.committed
    function = find_extension("process", process.action)

    def call(claim: int) -> Agents:
        return _call_function(function, Agents(state, claim, f"process/{position}", reached))

    for claim in _list_claims(state, process):
        _apply_changes(state, function, call, claim, state.step + 1 == max(process.start, 1))


def _list_claims(state: ArmState, influence: Intervention | Process) -> list[int]:
    return [claim for claim, scenario in enumerate(state.context.by_claim) if scenario.is_acted_on(influence)]


def _prepare_action(
    state: ArmState, position: int, reached: NDArray[np.bool_]
) -> tuple[Extension, Callable[[int], Agents]]:
    intervention, step = state.context.scenario.get_interventions(state.arm)[position], state.step + 1
    dose = 0.5 ** ((step - max(each for each in intervention.at if each <= step)) / intervention.dose_half_life)
    action = find_extension("intervention", intervention.action or "")

    def call_action(claim: int) -> Agents:
        agents = _call_function(action, Agents(state, claim, f"action/{position}", reached), dose)
        agents.reached &= state.assigned & (intervention.reaches_committed | ~state.context.committed)
        return agents

    return action, call_action


def _call_function(function: Extension, agents: Agents, *arguments: float) -> Agents:
    state, label = agents._state, f"The {function.kind} {function.name!r}"
    if function.call_function(state.context.scenario.parameters, agents, *arguments) is not None:
        raise InputError(
            f"{label} returned a value, which has no effect. "
            "It must return nothing, and change its argument, as in agents.credence = ..."
        )
    listens = state.network.listens if "ties" in vars(agents) else None
    if listens is not None and (agents.ties.shape != listens.shape or (agents.ties != listens).nnz):
        raise InputError(
            f"{label} changed agents.ties, which is read only. "
            "To add ties, use the lever new_ties. To compute with a changed matrix, edit agents.ties.copy()."
        )
    return agents


def _apply_changes(
    state: ArmState, function: Extension, call: Callable[[int], Agents], claim: int, checks_determinism: bool
) -> NDArray[np.bool_]:
    """Returns whom the function reached."""
    agents = call(claim)
    if checks_determinism and state.context.replicate == 0:
        function.check_determinism(
            *([each.credence, each.reached, *each._traits.values()] for each in (agents, call(claim)))
        )
    for name, values in {"credence": agents.credence, **agents._traits}.items():
        rows = np.flatnonzero(
            (values != state.get_values(name, claim=claim)) & agents.reached & ~state.context.committed
        )
        if not len(rows):
            continue
        prefix = f"The {function.kind} {function.name!r} set {name}"
        allowed = TRAITS[name].allowed if name in TRAITS else UNIT
        for value in (values[rows].min(), values[rows].max()):
            if value not in allowed:
                raise InputError(f"{prefix} to {value:g}: must be {allowed}.")
        if name == "credence":
            state.set_credence(rows, values[rows], claim)
        elif name in state.context.composition.variables:
            state.set_trait(name, rows, values[rows], claim)
        else:
            raise InputError(
                f"{prefix}, which the scenario does not use. It needs a value other than its default in some group, "
                "and a belief model that reads it."
            )
    return agents.reached
