"""Processor instructions and pointer operations that Numba has no function for."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, typeof, types
from numba.core import cgutils
from numba.extending import intrinsic

# Python's `int` would leave an unsigned number unsigned, and a difference of two would wrap around.
int64: Callable[[Any], int] = types.int64
BYTE = ir.IntType(8)


def _define_fma(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c in float32, rounded once."""
    signature = types.float32(types.float32, types.float32, types.float32)
    return signature, lambda _context, builder, _signature, arguments: builder.fma(*arguments)


def _define_trailing_zeros(_typing: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.uint64(types.uint64), generate_code


def _define_prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start to load an element of a contiguous array into the cache, without waiting for it."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, word = BYTE.as_pointer(), ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        function_type = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        for_reading, high_locality, data_cache = word(0), word(3), word(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
        builder.call(function, [address, for_reading, high_locality, data_cache])

    return types.void(array, types.uint64), generate_code


def _define_get_pointer(_typing: Any, value: Any) -> Any:
    """A pointer to a copy of a value, valid until the calling function returns. `pointer[0]` reads it."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return types.CPointer(value)(value), generate_code


def _define_call_address(_typing: Any, address: Any, arguments: Any) -> Any:
    """Call a function from `compile_to_address` with a tuple of arguments, which must have its types exactly."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        convention, argument_types = context.call_conv, tuple(arguments)
        function = builder.inttoptr(values[0], convention.get_function_type(types.none, argument_types).as_pointer())
        status, _ = convention.call_function(
            builder, function, types.none, argument_types, cgutils.unpack_tuple(builder, values[1])
        )
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)

    return types.void(types.uint64, arguments), generate_code


fma, count_trailing_zeros = intrinsic(_define_fma), intrinsic(_define_trailing_zeros)
prefetch = intrinsic(_define_prefetch)
get_pointer, call_address = intrinsic(_define_get_pointer), intrinsic(_define_call_address)


@cache
def build_record_view(dtype: np.dtype[np.void], copy: bool = False) -> Any:
    """A compiled function `view(record, offset)`: the memory from that byte on, as a record of `dtype`.

    LLVM keeps the fields of a `copy` in registers, since no store can alias them.
    """
    view_type = from_dtype(dtype)

    def define_view(_typing: Any, record: Any, offset: Any) -> Any:
        def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            address = builder.gep(builder.bitcast(arguments[0], BYTE.as_pointer()), [arguments[1]], inbounds=True)
            if not copy:
                return builder.bitcast(address, context.get_value_type(view_type))
            memory = cgutils.alloca_once(builder, context.get_data_type(view_type))
            cgutils.raw_memcpy(builder, memory, address, context.get_constant(types.intp, dtype.itemsize), 1)
            return memory

        return view_type(record, types.int64), generate_code

    return intrinsic(define_view)


def get_type(value: Any, by_pointer: bool = False) -> Any:
    """The compiled type of a value, or of the result of `get_pointer` for it."""
    return types.CPointer(typeof(value)) if by_pointer else typeof(value)
