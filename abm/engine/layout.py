"""The memory in which a block of a few hundred agents of one group goes through a step.

Each declared name has an index. It selects a row with a 4-byte lane for each agent, and a 4-byte slot for a value that
all of them share. The rows that a stage uses fit the first cache, and lie at fixed offsets, so its loop vectorises.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.compiler import inlined
from abm.compiler.intrinsics import build_record_view
from abm.model import COMPONENTS
from abm.model.component import BITS, FLAG, FLOAT, Component, Draw, Parameter, Signal, State, Variable

BLOCK_SIZE, VECTOR_SIZE, CACHE_LINE, WORD = 256, 32, 64, 4
MAX_NAMES = 624
SLOTS_OFFSET = 2 * CACHE_LINE
ROWS_OFFSET = SLOTS_OFFSET + MAX_NAMES * WORD

ENGINE = Component(
    fields=(
        Variable("full_exposure", default=1),
        Variable("reached"),
        Variable("counted_mask", FLAG),  # all bits are set for an agent whom measures count
        Variable("total_weight", FLAG),
        Variable("no_flag", FLAG),
        Variable("neighbour", FLAG),
        Variable("index", FLAG),
        Variable("arc", BITS),
        Variable("dose_draw", BITS),
        Variable("unused_draw", BITS),
    ),
    parameters=tuple(
        Parameter(name, dtype, lambda _scenario, _group, value=name == "always": value)  # type: ignore[misc, arg-type]
        for dtype, names in (
            ("bool", ("initial", "always", "never")),
            ("int32", ("step", "iteration", "agent_count", "first_agent", "stop_agent")),
        )
        for name in names
    ),
)
"""What the engine supplies. The agent's group is the agents from `first_agent` up to `stop_agent`."""


def iter_variables(component: Component) -> Iterator[Variable]:
    """Every row that a component needs. A trait's default is NaN, since the scenario gives its value."""
    yield from (Variable(trait.name, default=np.nan) for trait in component.traits)
    yield from (Variable(tactic.exposure, default=1) for tactic in component.tactics if tactic.resistance)
    for field in component.fields:
        match field:
            case Variable():
                yield field
            case State():
                yield Variable(field.name, field.dtype)
            case Signal():
                yield from (Variable(field.name, FLAG), Variable(f"{field.name}_weight", FLAG))
            case Draw():
                yield Variable(field.name, BITS)


def _build_dtype(fields: dict[str, tuple[Any, int]], itemsize: int) -> np.dtype[np.void]:
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": itemsize})


class Layout:
    """It covers every built-in component, used or not, so that one compiled stage serves all scenarios."""

    def __init__(self, custom_components: tuple[Component, ...] = ()) -> None:
        rows, slots = dict[str, str](), dict[str, str]()
        self.indices: dict[str, int] = {}
        for components in ((ENGINE, *COMPONENTS), custom_components):
            variables = [variable for component in components for variable in iter_variables(component)]
            rows |= {each.name: each.dtype for each in variables}
            slots |= {each.name: FLOAT for each in variables if each.default is not None}
            slots |= {each.name: each.dtype for component in components for each in component.parameters}
            self.indices = {name: index for index, name in enumerate(dict.fromkeys([*self.indices, *rows, *slots]))}
        assert len(self.indices) <= MAX_NAMES
        row_size = BLOCK_SIZE * WORD
        self.size = ROWS_OFFSET + row_size * (1 + max(self.indices[name] for name in rows))
        lanes = {name: (dtype, ROWS_OFFSET + row_size * self.indices[name]) for name, dtype in rows.items()}
        self.agent_dtype = _build_dtype(lanes, self.size - row_size + WORD)
        """The first agent's lanes. The same record, one word further on, is the next agent."""
        shared = {name: (dtype, WORD * self.indices[name]) for name, dtype in slots.items()}
        self.group_dtype = _build_dtype(shared, WORD * len(self.indices))

    def select_agent_fields(self, names: dict[str, str]) -> np.dtype[np.void]:
        """`agent_dtype` with only the fields that are the values of `names`, under its keys."""
        fields: Any = self.agent_dtype.fields
        return _build_dtype({public: fields[name][:2] for public, name in names.items()}, self.agent_dtype.itemsize)

    def allocate_blocks(self, claim_count: int) -> NDArray[np.uint8]:
        """[claim, byte]: a `BLOCK` for each claim, aligned to a cache line."""
        memory = np.zeros(claim_count * self.size + CACHE_LINE, dtype=np.uint8)
        start = -memory.ctypes.data % CACHE_LINE
        blocks = memory[start : start + claim_count * self.size].reshape(claim_count, self.size)
        headers = blocks[:, :SLOTS_OFFSET].view(HEADER)[:, 0]
        headers["claim"], headers["claim_count"], headers["stride"] = np.arange(claim_count), claim_count, self.size
        return blocks

    def view_rows(self, blocks: NDArray[np.uint8], name: str) -> NDArray[np.uint8]:
        offset = ROWS_OFFSET + self.indices[name] * BLOCK_SIZE * WORD
        return blocks[:, offset : offset + BLOCK_SIZE * WORD]


LAYOUT = Layout()
_ROWS_SHAPE = ((LAYOUT.size - ROWS_OFFSET) // (BLOCK_SIZE * WORD), BLOCK_SIZE)
# `cell` is claim * groups + group, by which parameters, schedules and tallies are indexed.
_HEADER_NAMES = ("step", "start", "size", "cell", "partition", "claim", "claim_count", "stride")
_HEADER_FIELDS = {name: ("int64", 8 * index) for index, name in enumerate(_HEADER_NAMES)} | {"total": ("float64", 64)}
HEADER = _build_dtype(_HEADER_FIELDS, SLOTS_OFFSET)
BLOCK = _build_dtype(
    {
        **_HEADER_FIELDS,
        # A trait's slot has the one value that fills its row, or NaN. A row that is right already is not filled again.
        "slots": ((FLOAT, MAX_NAMES), SLOTS_OFFSET),
        "slot_bits": ((BITS, MAX_NAMES), SLOTS_OFFSET),
        "rows": ((FLOAT, _ROWS_SHAPE), ROWS_OFFSET),
        "row_bits": ((BITS, _ROWS_SHAPE), ROWS_OFFSET),
    },
    LAYOUT.size,
)
"""The same memory by index, for loops that work from tables. The rows of custom components follow its end."""

type Block = Any
_view_block = build_record_view(BLOCK)


@inlined
def get_claim_block(block: Block, claim: int) -> Block:
    """The block that holds the same agents for another claim."""
    return _view_block(block, (claim - block.claim) * block.stride)


@inlined
def iter_lanes(block: Block) -> range:
    """The block's agents, rounded up to whole vectors. Spare lanes hold stale values, which nothing uses.

    The `min` never binds. It proves to LLVM that a loop stays inside one row.
    """
    return range(min((block.size + VECTOR_SIZE - 1) // VECTOR_SIZE, BLOCK_SIZE // VECTOR_SIZE) * VECTOR_SIZE)
