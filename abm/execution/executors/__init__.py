"""Implementations of `Executor`: threads of this process, or a Dask cluster."""
