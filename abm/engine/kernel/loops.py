"""The loops over a block's own agents. A `build_` function wraps one around a component's loop-free function."""

from typing import Any

import numpy as np

from abm.cognition.maths import HALF, ONE, to_uniform
from abm.compiler import inlined
from abm.compiler.intrinsics import build_record_view
from abm.compiler.pipeline import interleave_loops
from abm.engine.kernel.program import CompiledStage, DataPointer, hash_counter
from abm.engine.kernel.transfer import fill_draws
from abm.engine.layout import LAYOUT, SLOTS_OFFSET, WORD, Block, Layout, get_claim_block, iter_lanes
from abm.engine.schedule import InterventionSchedule
from abm.model.component import Reduction
from abm.model.stages import Dose, ForEachAgent, ForEachDose

i32, u64 = np.int32, np.uint64
REACHED, COUNTED, ITERATION = (LAYOUT.indices[name] for name in ("reached", "counted_mask", "iteration"))
COMMITTED = LAYOUT.indices["committed"]
DOSE_DRAW, UNUSED_DRAW = (u64(LAYOUT.indices[name]) for name in ("dose_draw", "unused_draw"))
# Stacked rises stop here, short of float32's infinity.
MAX_MODIFIED_VALUE = np.float32(1e30)
# A block's sum of shares in these units fits 31 bits. Integer sums are exact in any order, so they vectorise.
UNITS = 2**22
# Without these last bits of each block's sum of squares, a float64 adds up 50,000,000 agents exactly, in any order.
DROPPED_BITS = 17


def build_agent_loop(stage: ForEachAgent, layout: Layout) -> CompiledStage:
    function, view_agent = inlined(stage.function), build_record_view(layout.agent_dtype)
    copy_group = build_record_view(layout.group_dtype, copy=True)

    @interleave_loops
    def run_agents(block: Block, _pointer: DataPointer, _instruction: Any) -> None:
        group = copy_group(block, SLOTS_OFFSET)
        for lane in iter_lanes(block):
            function(view_agent(block, lane * WORD), group)

    return run_agents


@inlined
def _to_units(share: Any, counted_mask: Any) -> Any:
    return i32(i32(np.float32(share) * np.float32(UNITS) + HALF) & i32(counted_mask))


@inlined
def _from_squared_units(total: Any) -> Any:
    return (total >> DROPPED_BITS << DROPPED_BITS) / UNITS**2


def build_reduction_loop(reduction: Reduction, layout: Layout) -> CompiledStage:
    function, view_agent, squared = (
        inlined(reduction.function),
        build_record_view(layout.agent_dtype),
        reduction.squared,
    )

    def sum_agents(block: Block, _pointer: DataPointer, _instruction: Any) -> None:
        total, squares = i32(0), np.int64(0)
        for lane in iter_lanes(block):
            agent = view_agent(block, lane * WORD)
            units = _to_units(function(agent), agent.counted_mask)
            total = i32(total + units)
            squares += np.int64(units) * np.int64(units)
        block.total = _from_squared_units(squares) if squared else total / UNITS

    return sum_agents


def sum_claim_products(block: Block, _pointer: DataPointer, instruction: Any) -> None:
    index, other_claim, total = u64(instruction.operands[1]), instruction.operands[2], np.int64(0)
    if other_claim > block.claim:
        other = get_claim_block(block, other_claim)
        for lane in iter_lanes(block):
            mask = block.row_bits[COUNTED, lane]
            total += np.int64(_to_units(block.rows[index, lane], mask)) * np.int64(
                _to_units(other.rows[index, lane], mask)
            )
    block.total = _from_squared_units(total)


def sum_claims(block: Block, _pointer: DataPointer, instruction: Any) -> None:
    source, first_weight, into = u64(instruction.operands[0]), instruction.operands[1], u64(instruction.operands[2])
    for lane in iter_lanes(block):
        block.rows[into, lane] = 0
    for claim in range(block.claim_count):
        weight, other = block.slots[first_weight + claim], get_claim_block(block, claim)
        if weight != 0:
            for lane in iter_lanes(block):
                block.rows[into, lane] += weight * other.rows[source, lane]


def redraw_bits(block: Block, pointer: DataPointer, instruction: Any) -> None:
    operands = instruction.operands
    step_key = hash_counter(pointer[0].stream_keys[block.claim, operands[0]], block.step)
    fill_draws(block, hash_counter(step_key, block.slot_bits[ITERATION]), u64(operands[1]), u64(operands[2]))


def build_intervention_loop(stage: ForEachDose, layout: Layout) -> CompiledStage:
    function, view_agent = inlined(stage.function), build_record_view(layout.agent_dtype)
    copy_group = build_record_view(layout.group_dtype, copy=True)

    def run_interventions(block: Block, pointer: DataPointer, instruction: Any) -> None:
        schedule, group, stream = pointer[0].schedule, copy_group(block, SLOTS_OFFSET), instruction.operands[0]
        step_key = hash_counter(pointer[0].stream_keys[block.claim, stream], block.step)
        for row in range(len(schedule.lever_uses)):
            use = schedule.lever_uses[row]
            source = schedule.sources[use.source]
            if use.stream != stream or source.dose == 0 or not schedule.eligible[use.source, block.cell]:
                continue
            _load_reached(block, schedule, use.source, use.reaches_committed)
            fill_draws(block, hash_counter(step_key, use.source), DOSE_DRAW, UNUSED_DRAW)
            weight, value, is_delivery = np.float32(source.dose * use.value), np.float32(use.value), source.elapsed == 0
            options = use.options[0], use.options[1], use.options[2]
            for lane in iter_lanes(block):
                agent = view_agent(block, lane * WORD)
                draw = to_uniform(agent.dose_draw)
                function(
                    agent, group, Dose(agent.reached != 0, is_delivery, value, weight * agent.reached, draw, options)
                )

    return run_interventions


@inlined
def _load_reached(block: Block, schedule: InterventionSchedule, source: int, reaches_committed: bool) -> None:
    start = block.start
    for lane in range(block.size):
        is_eligible = reaches_committed | (block.row_bits[COMMITTED, lane] == 0)
        block.rows[REACHED, lane] = schedule.reached[u64(source), u64(start + lane)] & is_eligible


def apply_doses(block: Block, pointer: DataPointer, _instruction: Any) -> None:
    schedule, loaded_source = pointer[0].schedule, -1
    for position in range(len(schedule.modifiers)):
        modifier, target = schedule.modifiers[position], schedule.targets[position, block.cell]
        source, index, exposure = modifier.source, u64(modifier.index), u64(modifier.exposure)
        dose = schedule.sources[source].dose
        if dose == 0 or not schedule.eligible[source, block.cell] or np.isnan(target):
            continue
        if exposure == REACHED and loaded_source != source:
            loaded_source = source
            _load_reached(block, schedule, source, False)
        amount = np.float32(dose * modifier.value)
        for lane in iter_lanes(block):
            weight = amount * block.rows[exposure, lane]
            value = (ONE - weight) * block.rows[index, lane] + weight * target
            block.rows[index, lane] = value if value < MAX_MODIFIED_VALUE else MAX_MODIFIED_VALUE
        block.slots[index] = np.nan
