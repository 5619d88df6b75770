"""What happens between steps, in Python: choosing whom to reach, adding ties, and running users' code."""

import sys
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from abm.engine.actions import apply_action, apply_process, preview_action
from abm.engine.arm_state import ArmState
from abm.engine.targeting import Mask, choose_targets
from abm.networks import Network
from abm.randomness import build_generator


def apply_due_events(state: ArmState) -> int:
    """Do what is due before the coming step. Returns how many steps can then be taken before more is due."""
    context, step, next_event = state.context, state.step + 1, sys.maxsize
    for position, process in enumerate(context.scenario.processes):
        if process.start <= step <= (process.end or step) and step > 0:
            apply_process(state, position)
        if step < (process.end or sys.maxsize):
            next_event = min(next_event, max(process.start, step + 1))
    for position, targets in _select_targets(state).items():
        state.schedule.reached[position] = targets
    for position, intervention in enumerate(context.scenario.get_interventions(state.arm)):
        first = min(intervention.at)
        event_steps = [first] if intervention.chooses_targets else []
        if intervention.action:
            event_steps.append(max(first, step + 1))
            if step >= first:
                apply_action(state, position)
        if new_ties := intervention.levers["new_ties"]:
            event_steps += intervention.at
            if step in intervention.at:
                rng = build_generator(context.scenario.seed, context.replicate, f"new_ties/{position}/{step}")
                state.network = add_outgroup_ties(
                    state.network, state.schedule.reached[position] & ~context.committed, new_ties, rng
                )
        next_event = min([next_event, *(each for each in event_steps if each > step)])
    return next_event - step


def find_partially_reached(state: ArmState) -> Mask:
    reached, targets = np.zeros_like(state.context.committed), _select_targets(state)
    for position, intervention in enumerate(state.context.scenario.get_interventions(state.arm)):
        if intervention.partial:
            reached |= _preview_reached(state, position, targets.get(position, state.schedule.reached[position]))
    return reached


def _preview_reached(state: ArmState, position: int, planned: Mask) -> Mask:
    intervention = state.context.scenario.get_interventions(state.arm)[position]
    is_acting = intervention.action and min(intervention.at) <= state.step + 1
    return preview_action(state, position, planned) if is_acting else planned


def _select_targets(state: ArmState) -> dict[int, Mask]:
    """By position: whom each intervention reaches that chooses its targets in the coming step."""
    interventions, step = state.context.scenario.get_interventions(state.arm), state.step + 1
    started = sorted((min(each.at), position) for position, each in enumerate(interventions) if min(each.at) <= step)
    due = [position for first, position in started if first == step and interventions[position].chooses_targets]
    targets: dict[int, Mask] = {}
    if not due:
        return targets
    already_reached = np.zeros_like(state.context.committed)
    has_exclusive = any(interventions[position].exclusive for position in due)
    for _, position in started:
        reached = state.schedule.reached[position]
        if position in due:
            name = interventions[position].target_claim or (interventions[position].claims or [None])[0]
            snapshot = state.get_snapshot(state.context.scenario.claim_names.index(name) if name else 0)
            excluded = ~state.assigned | (already_reached & interventions[position].exclusive)
            reached = targets[position] = choose_targets(snapshot, state.arm, position, reached.sum(), excluded)
        if has_exclusive:
            already_reached |= _preview_reached(state, position, reached) | state.reached_by_actions.get(
                position, False
            )
    return targets


def add_outgroup_ties(network: Network, reached: NDArray[np.bool_], mean: float, rng: np.random.Generator) -> Network:
    """Each reached agent comes to hear random members of other groups. One whom it hears already adds nothing."""
    size, sizes, listens = network.size, np.array(network.group_sizes), network.listens
    own_size, own_end = np.repeat(sizes, sizes), np.repeat(np.cumsum(sizes), sizes)
    # Everyone draws, so that an agent meets the same people in every arm that reaches it.
    counts = np.floor(mean + rng.random(size)) * (reached & (own_size < size))
    listeners, speakers = [], []
    for index in range(int(np.ceil(mean))):
        outsider = (own_end + (rng.random(size) * (size - own_size)).astype(np.int64)) % size
        listeners.append(np.flatnonzero(counts > index).astype(np.int32))
        speakers.append(outsider[listeners[-1]].astype(np.int32))
    ends = np.concatenate(listeners), np.concatenate(speakers)
    new = sparse.csr_array((np.ones(len(ends[0]), dtype=bool), ends), shape=listens.shape)
    new = (new + new.T if network.mutual else new) > listens.astype(bool)
    if network.weighted:
        new = new * (np.median(listens.data) if listens.nnz else 1.0)
    return replace(network, listens=(listens + new).sorted_indices())
