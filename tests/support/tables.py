"""Writing input files into the working directory."""

from pathlib import Path

import openpyxl
from hypothesis import HealthCheck, settings

# All examples of a property test share the test's temporary working directory.
shared_directory_settings = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def write_file(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def write_workbook(name="t.xlsx", **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return Path(name)
