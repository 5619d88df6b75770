"""A Numba pipeline that passes two hints to LLVM: to use 512-bit vectors, even on Intel, and to interleave loops."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

INTERLEAVE_COUNT = 2


def interleave_loops[Function: Callable[..., Any]](function: Function) -> Function:
    """Have each loop take two vectors side by side. One alone waits on a long chain, such as exp and then log."""
    function.interleaved = True  # type: ignore[attr-defined]
    return function


class _Lower(Lower):  # type: ignore[misc]
    def pre_lower(self) -> None:
        super().pre_lower()
        # llvmlite's own `add` knows only the attributes that have no value.
        set.add(self.builder.function.attributes, '"prefer-vector-width"="512"')

    def post_lower(self) -> None:
        super().post_lower()
        if getattr(self.func_ir.func_id.func, "interleaved", False):
            self._interleave_loops()

    def _interleave_loops(self) -> None:
        module, earlier_blocks = self.builder.module, set()
        hint = module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(INTERLEAVE_COUNT)])
        for block in self.builder.function.blocks:
            earlier_blocks.add(id(block))
            if block.terminator and earlier_blocks.intersection(map(id, block.terminator.operands)):
                # LLVM identifies a loop by a node that refers to itself, on the branch back to its start.
                loop_id = ir.MDValue(module, [], name=str(len(module.metadata)))
                loop_id.operands = (loop_id, hint)
                block.terminator.set_metadata("llvm.loop", loop_id)


class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "wide_vector_lowering"
    lowering_class = _Lower


register_pass(mutates_CFG=True, analysis_only=False)(_Lowering)


class WideVectorCompiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [(_Lowering if step is NativeLowering else step, name) for step, name in pipeline.passes]
        pipeline.finalize()
        return [pipeline]
