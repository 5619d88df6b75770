"""Saving figures and animations."""

import os
from collections.abc import Mapping
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any

from matplotlib.animation import AbstractMovieWriter, Animation
from matplotlib.figure import Figure
from PIL import Image

from abm.errors import InputError, suggest_names
from abm.plot.catalogue import list_figures, split_by_claim
from abm.plot.layout.legends import numbers
from abm.plot.layout.style import FRAMES_PER_SECOND, STYLE, use_style
from abm.results.atomic_files import create_staging_directory
from abm.results.base import StudyResults
from abm.results.csv_tables import write_csv

# Without the date, the same figure is the same file.
FORMATS: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
    "png": {},
}
GIF_DPI = 130


def save_figures(study: StudyResults, folder: Path) -> None:
    """Create the directory `folder`, and draw a study's default figures into it, for every claim."""
    folder.mkdir()
    entries = [entry for entry in list_figures(study) if entry.default and entry.applies(study)]
    for stem, entry, results in split_by_claim(study, entries):
        _write_png(entry.draw(results), folder / f"{stem}.png")


@use_style()
def _write_png(figure: Figure, path: Path) -> None:
    """Laying the figure out here avoids the extra draw that `savefig` would make for it."""
    figure.set_dpi(STYLE["savefig.dpi"])
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(path, pil_kwargs={"compress_level": 2})


def save(
    drawn: Figure | Animation, path: str | os.PathLike[str], *, csv: bool = False, overwrite: bool = False
) -> list[Path]:
    """Write a figure, and with `csv` its numbers beside it. Returns the paths.

    If a file of that name holds something else, the new ones are numbered, as in `effects-2.pdf`, unless `overwrite`.
    """
    path = Path(os.path.expanduser(path))
    allowed = ["gif"] if isinstance(drawn, Animation) else list(FORMATS)
    if (file_format := path.suffix[1:].lower()) not in allowed:
        raise InputError(f"{path} must end in a format that this figure has. {suggest_names(file_format, allowed)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with create_staging_directory(path) as staging_directory:
        staged_paths = {path.suffix: Path(staging_directory, f"figure.{file_format}")}
        _write_file(drawn, staged_paths[path.suffix])
        if csv:
            staged_paths[".csv"] = Path(staging_directory, "numbers.csv")
            write_csv(numbers(drawn), staged_paths[".csv"])
        stem = path.stem if overwrite else _find_free_stem(path, staged_paths)
        return [staged_path.replace(path.with_name(stem + suffix)) for suffix, staged_path in staged_paths.items()]


def _find_free_stem(path: Path, staged_paths: Mapping[str, Path]) -> str:
    def is_free(target: Path, staged_path: Path) -> bool:
        return not os.path.lexists(target) or (target.is_file() and target.read_bytes() == staged_path.read_bytes())

    stems = (path.stem if attempt == 1 else f"{path.stem}-{attempt}" for attempt in count(1))
    return next(
        stem for stem in stems if all(is_free(path.with_name(stem + end), staged_paths[end]) for end in staged_paths)
    )


@use_style()
def _write_file(drawn: Figure | Animation, path: Path) -> None:
    if not isinstance(drawn, Figure):
        drawn.save(path, writer=GifWriter(FRAMES_PER_SECOND), dpi=GIF_DPI)
    else:
        drawn.savefig(path, **FORMATS[path.suffix[1:]])


class GifWriter(AbstractMovieWriter):
    """All frames share the first one's palette. One each, as Matplotlib's writer has it, is slow and flickers."""

    def setup(self, fig: Any, outfile: Any, dpi: float | None = None) -> None:
        super().setup(fig, outfile, dpi)
        self.frames: list[Image.Image] = []

    def grab_frame(self, **savefig_kwargs: Any) -> None:
        pixels = BytesIO()
        self.fig.savefig(pixels, format="rgba", dpi=self.dpi, **savefig_kwargs)
        frame = Image.frombytes("RGBA", self.frame_size, pixels.getvalue()).convert("RGB")
        palette = self.frames[0] if self.frames else frame.quantize(255, Image.Quantize.MAXCOVERAGE)
        self.frames.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))

    def finish(self) -> None:
        if self.frames:
            first, *rest = self.frames
            first.save(self.outfile, "GIF", save_all=True, append_images=rest, duration=1000 // self.fps, loop=0)
