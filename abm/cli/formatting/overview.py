"""What a study or a network is, in a few lines. It imports little, so that `abm check` starts quickly."""

from pathlib import Path
from typing import Any

from rich.table import Table

from abm.cli.terminal import console
from abm.errors import format_count, join_items
from abm.scenario import Scenario

DIRECTION_NEEDED = (
    'Arcs are counted as listed. A run will need network.direction: "listens_to" if u -> v means that u hears v, '
    '"influences" if v hears u, or "mutual".'
)


def describe_size(**counts: int) -> str:
    """As in "2 points x 30 replicates"."""
    return " x ".join(format_count(count, noun) for noun, count in counts.items())


def describe_job(scenario: Scenario, agents: int) -> str:
    counts = {"arm": len(scenario.arm_names), "replicate": scenario.replicates, "agent": agents, "step": scenario.steps}
    return describe_size(**counts, **({"claim": scenario.claim_count} if scenario.claim_names else {}))


def _describe_ties(report: dict[str, Any]) -> str:
    kind = ("weighted " if report["weighted"] else "") + ("mutual tie" if report["mutual"] else "arc")
    return format_count(report["ties"], kind)


def _describe_group_homophily(report: dict[str, Any], format_spec: str, most: int) -> str:
    """Each group's share of ties to itself. Reports in older results have none."""
    shares = (report.get("homophily_by_group") or {}).items()
    return join_items(
        (f"{name} {'no ties' if each is None else format(each, format_spec)}" for name, each in shares), most
    )


def describe_network(report: dict[str, Any]) -> str:
    groups = join_items((f"{name} {size:,}" for name, size in report["groups"].items()), most=12)
    counts = [format_count(report[f"{noun}s"], noun) for noun in ("isolate", "component") if f"{noun}s" in report]
    if report["without_neighbours"] != report.get("isolates"):
        counts.insert(0, f"{format_count(report['without_neighbours'], 'agent')} with nobody to hear")
    shape = [f"mean degree {report['ties'] * (2 if report['mutual'] else 1) / report['agents']:.1f}"]
    if report.get("homophily") is not None:
        by_group = _describe_group_homophily(report, ".2f", most=12)
        shape.append(f"homophily {report['homophily']:.2f}" + (by_group and f" (by group: {by_group})"))
    return (
        f"{format_count(report['agents'], 'agent')} ({groups}), {_describe_ties(report)}; "
        f"{format_count(report['loops_dropped'], 'loop')} dropped, "
        f"{format_count(report['repeats_merged'], 'repeat')} merged; {', '.join(counts)}; {', '.join(shape)}"
    )


def show_network_report(report: dict[str, Any]) -> None:
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for name, text in _format_rows(report).items():
        if text:
            table.add_row(name, "".join(character if character.isprintable() else " " for character in text))
    console.print(table)
    show_load_notes(report)
    if report["direction_needed"]:
        console.print(f"\n{DIRECTION_NEEDED}")


def _format_rows(report: dict[str, Any]) -> dict[str, str]:
    degrees, homophily = report["degrees"], report["homophily"]
    mixing = homophily is not None and f"{homophily:.1%} of ties lie inside a group"
    return {
        "agents": f"{report['agents']:,}",
        "ties": _describe_ties(report),
        "groups": join_items((f"{name} ({size:,})" for name, size in report["groups"].items()), most=50),
        "loops dropped": f"{report['loops_dropped']:,}",
        "repeats merged": f"{report['repeats_merged']:,}",
        "isolates": f"{report['isolates']:,}",
        "hear nobody": "" if report["mutual"] or report["direction_needed"] else f"{report['without_neighbours']:,}",
        "components": (
            f"{report['components']:,}; the largest has {report['largest_component']:,} agents"
            if "components" in report
            else ""
        ),
        "out-degrees" if report["direction_needed"] else "degrees": (
            f"{degrees['least']:,} to {degrees['greatest']:,}; median {degrees['median']:g}, mean {degrees['mean']:.2f}"
        ),
        "homophily": f"{mixing}; chance would give {report['homophily_by_chance']:.1%}" if mixing else "",
        "ties to own group": _describe_group_homophily(report, ".1%", most=50),
        "node columns": join_items(report["node_columns"]),
        "edge columns": join_items(report["edge_columns"]),
    }


def show_load_notes(network_report: dict[str, Any]) -> None:
    for note in network_report.get("notes", ()):
        console.print(note, soft_wrap=True)


def show_output_directory(directory: Path | None) -> None:
    assert directory is not None
    console.print(f"\nResults are in {directory}", style="bold", soft_wrap=True)
    files = (path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())
    console.print(", ".join(sorted(files)))
