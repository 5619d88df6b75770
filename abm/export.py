"""A run's network with its agents' states, for Gephi and NetworkX."""

from os import PathLike
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from abm.api import load_results
from abm.errors import InputError, join_items
from abm.model import TRAITS
from abm.networks.exporters import WRITERS, TypedGraph
from abm.results.atomic_files import write_atomically
from abm.results.base import StudyResults
from abm.stats.levels import select_claims
from abm.studies.run.results import Results

__all__ = ["export_network", "to_networkx"]

type Source = Results | str | PathLike[str]

DIRECTION_NOTES = {
    "mutual": "Ties are mutual.",
    "listens_to": 'An arc u -> v means that u hears v (direction = "listens_to").',
    "influences": 'An arc u -> v means that v hears u (direction = "influences").',
}
CONSTANT_COLUMNS = {"label", "reached", *TRAITS}
# The same for every claim.
SHARED_COLUMNS = {"id", "label", "group", "committed", "reached"}


def export_network(
    results: Source,
    path: str | PathLike[str],
    arm: str = "control",
    replicate: int = 0,
    step: int | None = None,
    claim: str | None = None,
) -> Path:
    """Write the network and its agents' states at `step`, by default the last, to a new .gexf or .graphml file.

    With `[claims]`, each claim has attributes named CLAIM.COLUMN, unless `claim` selects one.
    """
    write_network(results, Path(path), arm, replicate, step, claim)
    return Path(path)


def to_networkx(
    results: Source, arm: str = "control", replicate: int = 0, step: int | None = None, claim: str | None = None
) -> Any:
    """What `export_network` writes, as a NetworkX `Graph` or `DiGraph`."""
    graph, metadata = _build_graph(results, arm, replicate, step, claim)
    result, ids = (nx.DiGraph if graph.directed else nx.Graph)(**metadata), graph.ids
    result.add_nodes_from(zip(ids, graph.iter_nodes(), strict=True))
    result.add_edges_from(
        (ids[u], ids[v], {} if weight is None else {"weight": weight}) for u, v, weight in graph.iter_edges()
    )
    return result


def write_network(
    results: Source, path: Path, arm: str, replicate: int, step: int | None, claim: str | None
) -> TypedGraph:
    format_lines = WRITERS.get(path.suffix.lower())
    if format_lines is None:
        raise InputError(f"{path}: the name must end in {' or '.join(WRITERS)}, which chooses the format.")
    with write_atomically(path) as temporary_path, temporary_path.open("w", encoding="utf-8", newline="\n") as file:
        graph, _ = _build_graph(results, arm, replicate, step, claim)
        file.writelines(format_lines(graph))
    return graph


def _build_graph(
    source: Source, arm: str, replicate: int, step: int | None, claim: str | None
) -> tuple[TypedGraph, dict[str, Any]]:
    """The graph, and what it is a graph of."""
    results = source if isinstance(source, StudyResults) else load_results(Path(source))
    if not isinstance(results, Results):
        raise InputError(
            f"{source} holds a {results.kind.name} study. Only the results of a run have agents to export."
        )
    if select_claims(results.scenario, claim) and claim:
        results = results.select_claim(claim)
    scenario = results.scenario
    step = scenario.steps if step is None else step
    network = results.network(arm, replicate)
    agents = _join_claims(results, arm, replicate, step)

    # Arcs point as they do in the user's own data, so that one scenario reads both files alike.
    input_direction = getattr(scenario.network, "direction", None)
    direction = "mutual" if network.mutual else "influences" if input_direction == "influences" else "listens_to"
    rows, _ = network.get_listed_agents()
    ties = network.listens[rows][:, rows]
    ties = (ties.T if direction == "influences" else ties).tocsr().sorted_indices().tocoo()
    kept = ties.row < ties.col if network.mutual else slice(None)
    selection = {"arm": arm, "replicate": replicate, "step": step} | (
        {"claim": scenario.claim} if scenario.claim else {}
    )
    subject = f"Scenario {scenario.name!r}, arm {arm!r}, replicate {replicate}, step {step}"
    graph = TypedGraph(
        f"{subject}{f', claim {scenario.claim!r}' if scenario.claim else ''}. {DIRECTION_NOTES[direction]}",
        agents["id"].tolist(),
        {name: _to_python_values(agents[name]) for name in agents.columns.drop("id")},
        ties.row[kept],
        ties.col[kept],
        ties.data[kept].astype(np.float64) if network.weighted else None,
        not network.mutual,
    )
    return graph, {"name": scenario.name, **selection, "direction": direction}


def _to_python_values(column: pd.Series[Any]) -> list[Any]:
    absent = column.isna() | column.isin([""])
    return [None if missing else value for value, missing in zip(column.tolist(), absent, strict=True)]


def _join_claims(results: Results, arm: str, replicate: int, step: int) -> pd.DataFrame:
    """A row for each agent, with a set of columns for each claim."""
    columns = {}
    for each in results.split_claims():
        prefix = f"{each.scenario.claim}." if results.scenario.claim_names else ""
        for name, values in _get_agents(each, arm, replicate, step).reset_index(drop=True).items():
            columns[name if name in SHARED_COLUMNS else f"{prefix}{name}"] = values
    return pd.DataFrame(columns)


def _get_agents(results: Results, arm: str, replicate: int, step: int) -> pd.DataFrame:
    """Every agent of one claim, in the order of the network's roster."""
    scenario = results.scenario
    if step not in range(scenario.steps + 1):
        raise InputError(f"step = {step!r}: must be an integer from 0 to {scenario.steps}.")
    final = _select_rows(results.agents, arm, replicate)
    if step == scenario.steps:
        return final
    if len(_select_rows(results.tie_changes, arm, replicate)):
        raise InputError(
            f"step = {step}: ties changed during arm {arm!r}, and results keep only those of the last step. "
            "Export the last step."
        )

    snapshots = _select_rows(results.snapshots, arm, replicate)
    snapshot = snapshots[snapshots["step"] == step].drop(columns="step")
    advice = f"Run again with record.snapshots = [{step}]."
    if snapshot.empty:
        steps = join_items(sorted({*snapshots["step"].unique().tolist(), scenario.steps}), most=40)
        raise InputError(f"step = {step}: agents were kept only at steps {steps}. {advice}")
    if len(snapshot) < len(final):
        raise InputError(f"step = {step}: only {len(snapshot):,} of the {len(final):,} agents were kept. {advice}")
    constant_columns = [name for name in final.columns if name in CONSTANT_COLUMNS and name not in snapshot.columns]
    return final[["id", *constant_columns]].merge(snapshot, on="id", how="left")


def _select_rows(table: pd.DataFrame, arm: str, replicate: int) -> pd.DataFrame:
    return table[(table["arm"] == arm) & (table["replicate"] == replicate)].drop(columns=["arm", "replicate"])
