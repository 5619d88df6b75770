"""The table of evidence joined with the defaults, as the docs, the report and `abm evidence` print it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from abm.evidence.table import KIND_SETTINGS, SETTINGS, Evidence
from abm.scenario import Intervention, Rules, Traits, World
from abm.scenario.schema.rules import Feed

COLUMNS = ("setting", "default", "plausible range", "status", "estimate (SE)", "source")
MODELS = {"agents": Traits, "world": World, "feed": Feed, "rules": Rules}


class Row(NamedTuple):
    key: str
    """A scenario's dotted key, or KIND.KEY for a kind of intervention."""
    default: float
    evidence: Evidence

    def format_cells(self) -> tuple[str, ...]:
        """The text for each of `COLUMNS`."""
        low, high, status, source, estimate = self.evidence
        bounds = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        estimated = f"{estimate.value:g} ({estimate.standard_error:g})" if estimate else ""
        return self.key, f"{self.default:g}", bounds, status, estimated, source


def list_rows(kinds: Collection[str] = KIND_SETTINGS) -> list[Row]:
    """A row for each of `SETTINGS`, and then the rows of `kinds`."""
    rows = [Row(key, _get_default(key), evidence) for key, evidence in SETTINGS.items()]
    return rows + [row for kind in KIND_SETTINGS if kind in kinds for row in _iter_kind_rows(kind)]


def get_intervention_value(intervention: Intervention, name: str) -> float:
    """The value that a run uses for a lever, an option or `half_life`."""
    values = dict(intervention) | intervention.levers | {"half_life": intervention.dose_half_life}
    return float(values[name])


def _iter_kind_rows(kind: str) -> Iterator[Row]:
    intervention = Intervention(kind=kind, at=1, ranking="random")  # feed_change requires a ranking
    for name, evidence in KIND_SETTINGS[kind].items():
        yield Row(f"{kind}.{name}", get_intervention_value(intervention, name), evidence)


def _get_default(key: str) -> float:
    """For a distribution, its mean."""
    if key == "claims.links":
        return 0
    table, *names = key.split(".")
    value = MODELS[table]()
    for name in names:
        value = getattr(value, name)
    return float(getattr(value, "mean", value))
