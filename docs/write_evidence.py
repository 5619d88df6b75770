"""Writes the table in evidence.md from `abm.evidence`.

usage: python docs/write_evidence.py
"""

from pathlib import Path

from abm import evidence

PAGE = Path(__file__).with_name("evidence.md")
HEADING = "## The table"


def build_page():
    statuses = [f"- **{status}**: {meaning}." for status, meaning in evidence.STATUSES.items()]
    rows = [(f"`{key}`", *cells) for key, *cells in (row.format_cells() for row in evidence.list_rows())]
    table = [f"| {' | '.join(row)} |" for row in (evidence.COLUMNS, ["---"] * len(evidence.COLUMNS), *rows)]
    introduction = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    return "\n".join([introduction + HEADING, "", *statuses, "", *table, ""])


if __name__ == "__main__":
    PAGE.write_text(build_page(), encoding="utf-8")
