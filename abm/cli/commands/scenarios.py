"""`abm list`, `abm check` and `abm network`: inspect inputs without running the model."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.table import Table

from abm.cli.options import Overrides, Plugins, Source, load_plugins, load_with_overrides
from abm.cli.terminal import console
from abm.errors import InputError, format_count
lazy from abm.cli.formatting.overview import describe_job, describe_network, show_network_report
lazy from abm.engine import check_ids
lazy from abm.execution.inputs import StudyInputs
lazy from abm.execution.memory_estimate import check_memory, estimate_memory
lazy from abm.memory_limits import format_bytes
lazy from abm.networks import build_network_source
lazy from abm.networks.importers.conversion import needs_direction
lazy from abm.networks.loader import InputLoader
lazy from abm.scenario import FileNetwork, Scenario, load_scenario
lazy from abm.scenario.loading import list_shipped_scenarios, validate_scenario
lazy from abm.scenario.overrides.parsing import parse_override
lazy from abm.scenario.saving import to_toml
lazy from abm.studies.sweep.design import build_design, check_points

MAX_TIES_DRAWN = 500_000


def list_scenarios() -> None:
    """List the scenarios that come with abm."""
    table = Table("scenario", "question", box=None, pad_edge=False)
    for name, path in list_shipped_scenarios().items():
        table.add_row(name, load_scenario(path).description)
    console.print(table)


def check_scenario(source: Source, overrides: Overrides = None, plugins: Plugins = None) -> None:
    """Validate a scenario and its network, and show every setting and the size of the job."""
    scenario = load_with_overrides(source, overrides, plugins)
    scenario, notes = (scenario, _check_sweep(scenario)) if scenario.sweep else _check_run(scenario)
    # The output is itself a scenario file, for the working directory.
    console.out(to_toml(scenario, Path()), *(f"# {note}" for note in notes), sep="\n")


def _check_run(scenario: Scenario) -> tuple[Scenario, list[str]]:
    """The scenario with any groups from its data, and notes on its network and size."""
    source = build_network_source(scenario)
    scenario, settings = source.scenario, source.scenario.network
    estimate = estimate_memory(source)
    agents, network = estimate.agents, f"{format_count(estimate.agents, 'agent')}, with ties drawn in each replicate"
    label = "Network"
    # Some errors, such as a homophily that is out of reach, show only once a network is drawn.
    if isinstance(settings, FileNetwork) or max(agents, estimate.ties) <= MAX_TIES_DRAWN:
        check_ids(scenario, first := source(0))
        network = describe_network(first.build_report(list(scenario.groups)))
        label = "Network" if isinstance(settings, FileNetwork) else "First network"
    agent_steps = len(scenario.arm_names) * scenario.replicates * agents * scenario.steps * scenario.claim_count
    return scenario, [
        f"{label}: {network}.",
        *(source.input_data.notes if source.input_data else ()),
        f"Job: {describe_job(scenario, agents)} = {agent_steps:,} agent-steps.",
        f"Memory: about {format_bytes(estimate.replicate)} a job, and {format_bytes(estimate.results)} of results.",
        f"The scenario is valid, and gives {scenario.timeseries_row_count:,} rows of measures.",
    ]


def _check_sweep(scenario: Scenario) -> list[str]:
    """Validate every point and read its files."""
    if not (scenario.sweep and scenario.sweep.vary):
        return ["[sweep] varies nothing, so `abm run` runs the scenario without it."]
    design, inputs = build_design(scenario), StudyInputs()
    sources = [inputs.get_source(point) for point in design.points]
    check_points(design, inputs)
    agent_steps = sum(
        len(point.arm_names) * point.replicates * point.steps * point.claim_count * sum(source.group_sizes)
        for point, source in zip(design.points, sources, strict=True)
    )
    shape = "a Latin hypercube" if design.settings.samples else "a grid"
    more = ", and more until the precision is reached" if design.settings.precision else ""
    return [
        f"Sweep: {len(design.points):,} points in {shape} over {', '.join(design.labels)}, all valid.",
        *dict.fromkeys(note for source in sources if source.input_data for note in source.input_data.notes),
        f"Reference: point {design.reference}, {design.describe(design.reference)}.",
        f"Job: {agent_steps:,} agent-steps in {scenario.replicates:,} replicates a point{more}.",
    ]


def inspect_network(
    file: Annotated[str, typer.Argument(metavar="FILE", help="An edge list, a matrix, a graph file or a scenario.")],
    nodes: Annotated[str | None, typer.Option(metavar="TABLE", help="A table of nodes, joined by id.")] = None,
    group_by: Annotated[str | None, typer.Option(metavar="COLUMN", help="The node column of groups.")] = None,
    direction: Annotated[
        str | None, typer.Option(metavar="D", help="listens_to, influences or mutual. Default: arcs as listed.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any other key of [network], as in weight=count."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    plugins: Plugins = None,
) -> None:
    """Describe a network file, or a scenario's first network: its agents, ties, groups and shape."""
    options = {"nodes": nodes, "group_by": group_by, "direction": direction}
    settings = {key: value for key, value in options.items() if value is not None}
    settings |= {key.removeprefix("network."): value for key, value in map(parse_override, overrides or ())}
    if file.lower().endswith(".toml") or (file in list_shipped_scenarios() and not Path(file).is_file()):
        load_plugins(plugins)
        report = _build_scenario_report(load_scenario(file, {f"network.{key}": each for key, each in settings.items()}))
    else:
        report = _build_file_report({"path": file} | settings)
    if as_json:
        console.out(json.dumps(report, indent=2, ensure_ascii=False))
    else:
        show_network_report(report)


def _build_scenario_report(scenario: Scenario) -> dict[str, Any]:
    source = build_network_source(scenario)
    check_memory(estimate_memory(source), results=False)
    report = source(0).build_report(list(source.scenario.groups))
    return report | {"direction_needed": False, "node_columns": [], "edge_columns": []}


def _build_file_report(settings: dict[str, Any]) -> dict[str, Any]:
    scenario = validate_scenario({"network": {"kind": "file"} | settings, "steps": 1, "replicates": 1}, "abm network")
    if not isinstance(scenario.network, FileNetwork) or scenario.network.shuffle:
        raise InputError("abm network shows a file as it is, so it takes neither kind nor shuffle.")
    loaded, network, raw_graph = InputLoader(scenario, {}).load_network(scenario.network)
    return network.build_report(list(loaded.groups)) | {
        "direction_needed": needs_direction(network, scenario.network),
        "node_columns": list(raw_graph.node_attributes),
        "edge_columns": list(raw_graph.edge_attributes),
    }
