"""Writes the last table of belief-models.md from the components.

usage: python docs/write_belief_table.py
"""

from collections import defaultdict
from pathlib import Path

from abm.model import LEVERS, TRAITS, acts_under_belief
from abm.model.beliefs import BELIEF_MODELS

PAGE = Path(__file__).with_name("belief-models.md")
HEADER = "| can move a credence under | traits | levers |\n"


def join_names(names):
    return ", ".join(f"`{name}`" for name in names)


def build_table():
    names_by_models = defaultdict(list)
    for name in (*TRAITS, *LEVERS):
        names_by_models[tuple(model for model in BELIEF_MODELS if acts_under_belief(name, model))].append(name)
    rows = []
    for models, names in sorted(names_by_models.items(), key=lambda item: len(item[0])):
        label = "every model" if len(models) == len(BELIEF_MODELS) else join_names(models)
        traits, levers = (join_names(name for name in names if name in kind) for kind in (TRAITS, LEVERS))
        rows.append(f"| {label} | {traits} | {levers} |\n")
    return "".join([HEADER, "|---|---|---|\n", *rows])


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text(encoding="utf-8").partition(HEADER)[0] + build_table(), encoding="utf-8")
