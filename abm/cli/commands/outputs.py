"""`abm plot`, `abm report` and `abm export`: write files from stored results."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import abm
from abm.cli.options import Names, Plugins, declare_repeatable, load_plugins, parse_assignments
from abm.cli.terminal import console, stderr_console
from abm.errors import InputError
lazy from abm.export import write_network
lazy from abm.plot.catalogue import select_figures, split_by_claim
lazy from abm.plot.files import save
lazy from abm.plot.layout.style import parse_width

Format = Literal["pdf", "svg", "png"]
ResultsDirectory = Annotated[Path, typer.Argument(metavar="RESULTS", help="The results directory of any study.")]


def plot_results(
    directory: ResultsDirectory,
    figure: Annotated[Names, declare_repeatable("NAME", "Default: all but the animation.")] = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="The animation is a GIF.")] = "pdf",
    width: Annotated[str, typer.Option(metavar="single|double|MM", help="89 mm, 183 mm, or millimetres.")] = "double",
    csv: Annotated[bool, typer.Option("--csv", help="Also write the data of each figure.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: RESULTS/figures.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files, instead of numbering new ones.")
    ] = False,
    show_list: Annotated[bool, typer.Option("--list", help="List the figures that these results allow.")] = False,
    measure: Annotated[Names, declare_repeatable("NAME", "A measure to show.")] = None,
    arm: Annotated[Names, declare_repeatable("NAME", "An arm to show.")] = None,
    group: Annotated[Names, declare_repeatable("NAME", "A group to show, or `all` for the society.")] = None,
    claim: Annotated[Names, declare_repeatable("NAME", "A claim to show. Default: each, in a file of its own.")] = None,
    step: Annotated[int | None, typer.Option(metavar="N", help="For figures of one step. Default: the last.")] = None,
    replicate: Annotated[int | None, typer.Option(metavar="N", help="For figures of agents. Default: 0.")] = None,
    key: Annotated[Names, declare_repeatable("KEY", "A sweep's key to show, the x axis first.")] = None,
    where: Annotated[Names, declare_repeatable("KEY=VALUE", "Hold a sweep's key at one value.")] = None,
    quantity: Annotated[
        str | None, typer.Option(metavar="NAME", help="For sweeps: effect, level or difference.")
    ] = None,
    legend: Annotated[bool, typer.Option(help="Draw the legend.")] = True,
    note: Annotated[bool, typer.Option(help="Draw the note under the figure.")] = True,
    plugins: Plugins = None,
) -> None:
    """Draw figures from stored results, with no new run."""
    size = parse_width(width)
    load_plugins(plugins)
    study = abm.load_results(directory)
    arguments: dict[str, Any] = {"measure": measure, "arm": arm, "group": group, "step": step, "replicate": replicate}
    arguments |= {"key": key, "where": parse_assignments(where, "--where") if where else None}
    arguments |= {"quantity": quantity, "claim": claim}
    options = {name: value for name, value in arguments.items() if value is not None}
    entries = select_figures(study, figure, list(options), moving=show_list)
    if show_list:
        for entry in entries:
            console.print(f"{entry.name:20}{entry.summary}", soft_wrap=True)
        return

    errors, drawings = {}, list(split_by_claim(study, entries, claim))
    for stem, entry, results in drawings:
        arguments = entry.arguments(options)
        arguments.pop("claim", None)  # `results` are already those of one claim
        try:
            result = entry.draw(results, width=size, legend=legend, note=note, **arguments)
        except InputError as error:
            errors[stem] = error
            continue
        name = stem + ("" if size == "double" else f"-{size}" if size == "single" else f"-{size:g}mm")
        path = (out or directory / "figures") / f"{name}.{'gif' if entry.moves else format}"
        for written in save(result, path, csv=csv, overwrite=overwrite):
            console.print(str(written), soft_wrap=True)
    if errors and (figure or len(errors) == len(drawings)):
        name, reason = next(iter(errors.items()))
        raise InputError(f"{name}: {reason}")
    for name, reason in errors.items():
        stderr_console.print(f"Left out {name}: {reason}", style="yellow", soft_wrap=True)


def write_report(
    directory: ResultsDirectory,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: RESULTS/report.html.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    plugins: Plugins = None,
) -> None:
    """Write a study as one HTML file that opens offline."""
    load_plugins(plugins)
    console.print(f"The report is in {abm.write_report(directory, out, overwrite=overwrite)}", soft_wrap=True)


def export_network(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="A directory that `abm run` wrote.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, ending in .gexf or .graphml.")],
    arm: Annotated[str, typer.Option(metavar="NAME", help="The arm.")] = "control",
    replicate: Annotated[int, typer.Option(metavar="N", help="The replicate, counting from 0.")] = 0,
    step: Annotated[int | None, typer.Option(metavar="N", help="A step with a snapshot. Default: the last.")] = None,
    claim: Annotated[str | None, typer.Option(metavar="NAME", help="Only this claim. Default: every one.")] = None,
    plugins: Plugins = None,
) -> None:
    """Write the network with its agents' states as GEXF or GraphML, for Gephi."""
    load_plugins(plugins)
    graph = write_network(results, file, arm, replicate, step, claim)
    counts = f"{len(graph.ids):,} agents and {len(graph.sources):,} ties"
    console.print(f"Wrote {counts} to {file}.\n{graph.description}", soft_wrap=True)
