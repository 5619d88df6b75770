"""Locking an output directory, so that nothing is overwritten or lost and nothing unfinished looks finished."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

lazy from filelock import FileLock, Timeout

from abm.errors import InputError, join_items

WORK_DIRECTORY = "unfinished"
PROVENANCE_FILE = "provenance.json"
IDENTITY_FILE = "identity.json"
DEFAULT_PARENT = Path("outputs")

type Identity = dict[str, Any]
"""Each value that must not change before a study resumes, by the name that error messages give it."""


@dataclass(frozen=True)
class OutputDirectory:
    directory: Path
    staging_directory: Path
    """Files written here move into `directory` when the study succeeds."""
    checkpoint: Any


@contextmanager
def lock_output_directory(
    directory: Path | None,
    name: str,
    identity: Identity,
    resume: bool = False,
    open_checkpoint: Callable[[BinaryIO], Any] = lambda _file: (),
) -> Iterator[OutputDirectory]:
    """Lock `directory`, or else a new one under `outputs/`.

    If the block fails, the directory stays for `resume`, unless the result of `open_checkpoint` has length 0.
    """
    with ExitStack() as stack:
        try:
            if directory is None and resume:
                directory = _find_latest_unfinished(name, identity)
            is_new = directory is None or not directory.exists()
            directory = directory or create_default_directory(name)
            work_directory = directory / WORK_DIRECTORY
            _create_work_directory(directory, resume)
            stack.enter_context(FileLock(work_directory / "lock", timeout=0))  # the system frees it when a process dies
            _check_identity(directory, identity)
            shutil.rmtree(work_directory / "draft", ignore_errors=True)
            (work_directory / "draft").mkdir()
            file = (work_directory / "journal").open("a+b")
            stack.callback(_close_journal, file)
            output = OutputDirectory(directory, work_directory / "draft", open_checkpoint(file))
        except Timeout:
            raise InputError(f"{directory} holds a run that is still going. Wait for it, or name another.") from None
        except OSError as error:
            raise InputError(f"Results cannot be written to {directory or DEFAULT_PARENT}: {error.strerror}.") from None
        try:
            yield output
            _publish_files(output.staging_directory, directory)
        except BaseException as error:
            if len(output.checkpoint):
                shutil.rmtree(output.staging_directory, ignore_errors=True)
                error.add_note(f"Finished work is kept in {directory}. To go on, repeat the command with --resume.")
            else:
                _remove_work_directory(work_directory, stack)
                if is_new:
                    with suppress(OSError):
                        directory.rmdir()
            raise
        _remove_work_directory(work_directory, stack)


def _close_journal(file: BinaryIO) -> None:
    with suppress(OSError):  # on a full disk, closing tries the failed write again
        file.close()


def _remove_work_directory(work_directory: Path, stack: ExitStack) -> None:
    shutil.rmtree(work_directory, ignore_errors=True)
    if work_directory.exists():  # Windows and NFS delete no open file
        stack.close()
        shutil.rmtree(work_directory, ignore_errors=True)


def _slugify_name(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:50] or "scenario"


def create_default_directory(name: str) -> Path:
    DEFAULT_PARENT.mkdir(exist_ok=True)
    for attempt in count(1):
        directory = DEFAULT_PARENT / (
            f"{_slugify_name(name)}-{datetime.now():%Y%m%d-%H%M%S}" + (f"-{attempt}" if attempt > 1 else "")
        )
        with suppress(FileExistsError):
            directory.mkdir()
            break
    return directory


def _find_latest_unfinished(name: str, identity: Identity) -> Path | None:
    """The latest that matches, or else the latest of this name, which will be refused with the reason."""
    found = sorted(DEFAULT_PARENT.glob(f"{_slugify_name(name)}-{'[0-9]' * 8}-*/{WORK_DIRECTORY}"))
    directories = [work_directory.parent for work_directory in found]
    matching = [directory for directory in directories if _read_identity(directory) == identity]
    return (matching or directories)[-1] if directories else None


def _create_work_directory(directory: Path, resume: bool) -> None:
    if directory.is_file():
        raise InputError(f"{directory} is a file. Name a new or empty directory for the results.")
    directory.mkdir(parents=True, exist_ok=True)
    work_directory = directory / WORK_DIRECTORY
    if resume and (work_directory / IDENTITY_FILE).exists():
        return
    if resume and (directory / PROVENANCE_FILE).exists():
        raise InputError(f"{directory} holds a finished study, so there is nothing to resume.")
    if not work_directory.exists() or resume:
        others = [path for path in directory.iterdir() if path != work_directory]
        if others or any(path.name != "lock" for path in work_directory.glob("*")):
            raise InputError(f"{directory} is not empty, and a run overwrites nothing. Name a new or empty directory.")
    try:
        work_directory.mkdir(exist_ok=resume)
    except FileExistsError:
        saved = (work_directory / "journal").is_file() and (work_directory / "journal").stat().st_size
        advice = "Name another, or " + ("repeat its own command with --resume" if saved else "delete this one")
        raise InputError(f"{directory} holds a run that is still going or was stopped. {advice}.") from None


def _read_identity(directory: Path) -> Identity | None:
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads((directory / WORK_DIRECTORY / IDENTITY_FILE).read_bytes()))
    return None


def _check_identity(directory: Path, identity: Identity) -> None:
    stored, work_directory = _read_identity(directory), directory / WORK_DIRECTORY
    if stored is None:  # a new study, or one that was stopped while it wrote this
        if (directory / PROVENANCE_FILE).exists():  # another ended here just before the lock was taken
            raise InputError(f"{directory} holds a finished study. Name a new or empty directory.")
        if (work_directory / "journal").exists():
            raise InputError(
                f"{work_directory / IDENTITY_FILE} is damaged, so the study cannot be resumed. Name another directory."
            )
        (work_directory / IDENTITY_FILE).write_text(json.dumps(identity, indent=2), encoding="utf-8")
    elif changed := [name for name in stored | identity if stored.get(name) != identity.get(name)]:
        raise InputError(
            f"{directory} cannot be resumed, because this has changed since it began: {join_items(changed, 8)}. "
            "Change it back, or start afresh in another directory, without --resume."
        )


def _publish_files(staging_directory: Path, directory: Path) -> None:
    """The provenance moves last, and results count as finished only once it is there."""
    for path in sorted(staging_directory.rglob("*"), key=lambda path: path == staging_directory / PROVENANCE_FILE):
        if path.is_file():
            target = directory / path.relative_to(staging_directory)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
