"""Compiling with Numba, and caching the result on disk. All use of Numba's private API is in this package."""

from abm.compiler.jit import compiled, entry_point, inlined, on_first_compile

__all__ = ["compiled", "entry_point", "inlined", "on_first_compile"]
