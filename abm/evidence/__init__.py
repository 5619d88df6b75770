"""What is known about each behavioural setting. `table` holds the data, and imports nothing."""

from abm.evidence.table import KIND_SETTINGS, SETTINGS, STATUSES, Evidence
lazy from abm.evidence.assumptions import describe_assumed_levers, find_assumed_levers
lazy from abm.evidence.rows import COLUMNS, Row, list_rows

__all__ = [
    "COLUMNS",
    "KIND_SETTINGS",
    "SETTINGS",
    "STATUSES",
    "Evidence",
    "Row",
    "describe_assumed_levers",
    "find_assumed_levers",
    "list_rows",
]
