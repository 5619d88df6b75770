"""Building the program for a composition of components.

Each stage is compiled and cached on its own. So an unused component is never compiled, and a new combination of
components, or a user's rule, compiles only the stages that are new.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.compiler.cache import hash_sources
from abm.compiler.fast_maths import register_equations
from abm.compiler.intrinsics import get_type
from abm.compiler.jit import compile_to_address
from abm.engine.composition import PARTNER_STREAM, Composition
from abm.engine.kernel import gathers, loops
from abm.engine.kernel.program import INSTRUCTION, MAX_CONDITIONS, MAX_OPERANDS, CompiledStage, KernelData, Program
from abm.engine.kernel.rewiring import build_rewire_loop
from abm.engine.layout import BLOCK, LAYOUT, Layout
from abm.model import custom
from abm.model import stages as kinds
from abm.model.component import ClaimProduct, Reduction
from abm.model.stages import PARTNERS, Phase, Stage

type Operation = Stage | Reduction | ClaimProduct

# A loop that is built for each stage, around its functions and names.
LOOP_BUILDERS: dict[type, Callable[[Any, Layout], CompiledStage]] = {
    kinds.ForEachAgent: loops.build_agent_loop,
    kinds.ForEachDose: loops.build_intervention_loop,
    kinds.PickNeighbour: gathers.build_pick_loop,
    kinds.AverageNeighbours: gathers.build_average_loop,
    kinds.VisitNeighbours: gathers.build_visit_loop,
    kinds.Rewire: build_rewire_loop,
    Reduction: loops.build_reduction_loop,
}
# A loop that all stages of a kind share, and that works from operands.
SHARED_LOOPS: dict[type, CompiledStage] = {
    kinds.ApplyDoses: loops.apply_doses,
    kinds.Redraw: loops.redraw_bits,
    kinds.SumClaims: loops.sum_claims,
    kinds.ReadNeighbour: gathers.read_neighbours,
    kinds.AddToCounters: gathers.add_to_counters,
    ClaimProduct: loops.sum_claim_products,
}
NOT_COMPILED = ("phase", "when", "unless", "partners", "get_options")
SOURCES_HASH = hash_sources(__name__)
_lock = Lock()
_programs: dict[Composition, Program] = {}
_addresses: dict[tuple[str, Any], int] = {}
register_equations()


def get_program(composition: Composition, data: KernelData) -> Program:
    """The first call compiles the stages, or loads them from the disk cache."""
    with _lock:
        if composition not in _programs:
            _programs[composition] = _build_program(composition, get_type(data, by_pointer=True))
        return _programs[composition]


def _build_program(composition: Composition, data_type: Any) -> Program:
    indices, states = composition.layout.indices, composition.states
    stages = [stage for stage in composition.stages if stage.phase < Phase.FINISH]

    def build_table(rows: list[Any], *width: int) -> NDArray[np.uint64]:
        return np.array(rows, dtype=np.uint64).reshape(-1, *width)

    def build_instructions(operations: Iterable[Operation]) -> NDArray[np.void]:
        rows = []
        for each in operations:
            address = 0 if isinstance(each, kinds.Loop) else _compile_operation(each, composition.layout, data_type)
            conditions = (
                [indices[name] for name in (*names, *[padding] * (MAX_CONDITIONS - len(names)))]
                for names, padding in ((getattr(each, "when", ()), "always"), (getattr(each, "unless", ()), "never"))
            )
            rows.append(
                (address, [*_list_operands(each, composition), *[0] * MAX_OPERANDS][:MAX_OPERANDS], *conditions)
            )
        return np.array(rows, dtype=INSTRUCTION)

    halves = [[each.get(half, "unused_draw") for half in ("high", "low")] for each in composition.draws.values()]
    barriers = [index for index, stage in enumerate(stages) if isinstance(stage, kinds.SumClaims)]
    return Program(
        build_table([indices[name] for name, each in composition.variables.items() if each.default is not None]),
        build_table([indices[name] for name in composition.parameters]),
        build_table([(indices[name], row, states[name].visible) for name, row in composition.state_rows.items()], 3),
        build_table([indices[name] for name in composition.signals]),
        build_table([[indices[name] for name in names] for names in halves], 2),
        build_instructions(stages),
        np.array([0, *barriers, len(stages)]),
        build_instructions(composition.reductions.values()),
        build_instructions(composition.stages[len(stages) :]),
    )


def _list_operands(operation: Operation, composition: Composition) -> list[int]:
    indices, rows, find_stream = composition.layout.indices, composition.state_rows, composition.streams.index
    match operation:
        case Reduction(name):
            return [composition.tally_columns[name]]
        case ClaimProduct(name, source, claim):
            return [composition.tally_columns[name], indices[source], claim]
        case kinds.ForEachDose(lever=lever):
            return [find_stream(lever)]
        case kinds.Loop(_, start, count):
            return [[stage.phase for stage in composition.stages].index(start), indices[count]]
        case kinds.Redraw(_, stream, (high, low)):
            return [find_stream(stream), indices[high], indices[low]]
        case kinds.ReadNeighbour(_, source, into):
            return [rows[source], indices[into]]
        case kinds.AverageNeighbours(source=source) | kinds.VisitNeighbours(source=source):
            return [rows[source]]
        case kinds.SumClaims(_, source, weights, into):
            return [indices[source], indices[f"{weights}_0"], indices[into]]
        case kinds.AddToCounters(_, counter, step, agent, totals):
            return [rows[name] for name in (counter, step, agent, *totals)]
        case kinds.Rewire(_, selected, key, _, partners):
            return [rows[selected], rows[key], PARTNERS.index(partners), find_stream(PARTNER_STREAM)]
    return []


def _compile_operation(operation: Operation, layout: Layout, data_type: Any) -> int:
    """The key has all that the machine code depends on, beside the package's sources."""
    kind, parts = type(operation), list[Any]()
    for field in () if kind in SHARED_LOOPS else fields(operation):
        value = getattr(operation, field.name)
        if field.name in NOT_COMPILED:
            continue
        if not callable(value):
            parts.append(value)
        elif value.__module__ == custom.__name__:
            parts += [getattr(value, "cache_key", value.__name__), str(layout.agent_dtype), str(layout.group_dtype)]
        else:
            # Built-in functions use only built-in names, which have the same offsets in every layout.
            assert not value.__closure__, "The cache cannot tell what a closure holds."
            parts, layout = [*parts, value.__module__, list(value.__code__.co_positions())], LAYOUT
    key = repr([kind.__name__, *parts])
    if (key, data_type) not in _addresses:
        register_equations()
        argument_types = get_type(np.zeros(1, BLOCK)[0]), data_type, get_type(np.zeros(1, INSTRUCTION)[0])
        loop = SHARED_LOOPS.get(kind) or LOOP_BUILDERS[kind](operation, layout)
        _addresses[key, data_type] = compile_to_address(loop, argument_types, SOURCES_HASH + key)
    return _addresses[key, data_type]
