import re
import runpy
import shlex
from pathlib import Path

import pytest
from support.scenarios import ROOT
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.measures.standard import CONDITIONAL_MEASURES, MEASURES
from abm.model import LEVERS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read_page(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(read_page(page))], ids=lambda page: page.name
)
def test_the_examples_on_a_page_run_in_order(page):
    names = {}
    for language, code in EXAMPLE.findall(read_page(page)):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for command in re.findall(r"(?:^|\.venv/bin/)abm (.*)", code, re.MULTILINE):
                result = CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False)
                assert (result.exit_code, "Warning" in result.stderr) == (0, False), result.output
        elif language == "text":  # an excerpt of what the last command printed
            assert [line for line in code.splitlines() if line not in result.stdout] == []
        else:  # a file, named in its first line
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", EXAMPLE.sub("", read_page(page))):
        path = path or page.name
        assert (page.parent / path).is_file(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", EXAMPLE.sub("", read_page(page.parent / path)), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("script_name", ["write_reference.py", "write_commands.py", "write_functions.py"])
def test_a_generated_page_is_current(script_name):
    script = runpy.run_path(str(ROOT / "docs" / script_name))
    assert read_page(script["PAGE"]) == script["build_page"](), f"Run `python docs/{script_name}`."


def test_the_pages_define_every_measure_and_lever():
    text = "".join(read_page(ROOT / "docs" / f"{name}.md") for name in ("model", "measures"))
    assert [name for name in [*MEASURES, *CONDITIONAL_MEASURES, *LEVERS] if f"`{name}`" not in text] == []


def test_the_citation_names_this_version():
    assert f"version: {abm.__version__}" in read_page(ROOT / "CITATION.cff").splitlines()


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read_page(PAGES[0])] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", read_page(ROOT / "README.md"), re.MULTILINE)
    assert command in read_page(ROOT / ".ci" / "run").splitlines()
