"""Atomic output: a file appears under its final name complete, or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from abm.errors import InputError


def create_staging_directory(target: Path) -> TemporaryDirectory[str]:
    """Create a hidden directory beside `target`, since a rename is atomic only within one file system."""
    try:
        return TemporaryDirectory(dir=target.parent, prefix=".abm-partial-")
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from None


@contextmanager
def write_atomically(target: Path, *, overwrite: bool = False, hint: str = "Name a new file.") -> Iterator[Path]:
    """Yield a temporary path, and rename it to `target` if the block succeeds.

    Unless `overwrite` is true, an existing `target` raises an `InputError` whose message ends with `hint`.
    """

    def check_target() -> None:
        if not overwrite and os.path.lexists(target):
            raise InputError(f"{target} exists, and this overwrites nothing. {hint}")

    check_target()
    with create_staging_directory(target) as staging_directory:
        temporary_path = Path(staging_directory, "partial")
        yield temporary_path
        check_target()  # another process may have created it while the block ran
        temporary_path.replace(target)
