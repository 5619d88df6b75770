"""What `abm optimize` prints."""

import shlex
from pathlib import Path

import pandas as pd

from abm.cli.formatting.overview import show_output_directory
from abm.cli.formatting.tables import (
    INDENT,
    Table,
    format_effect_cells,
    format_estimate,
    format_number,
    show_heading,
)
from abm.cli.terminal import console
from abm.errors import format_count
from abm.scenario import WHOLE
from abm.studies.optimization.results import ANY_PLAN, BEST_FILE, OptimizationResults


def show_optimization(results: OptimizationResults) -> None:
    plans, provenance = results.plans, results.provenance
    job = f"{format_count(len(results.trials), 'plan')} in {format_count(provenance['search']['runs'], 'run')}"
    console.print(
        f"{results.scenario.name}: tried {job}, for a budget of {results.settings.budget:,.12g}", style="bold"
    )
    console.print(f"The goal is to {results.describe_objectives()}. {results.describe_constraint()}")
    _show_best_plan(results)
    if "pareto" in plans:
        _show_plans("The Pareto front", plans[plans["pareto"]])
    else:
        _show_plans("Finalists that cannot be told from the best", plans[plans["tied"] & (plans["plan"] > 1)])
    _show_plans("The best single option", plans[plans["best_single"]])
    show_heading(f"The best plan at each budget, and its effect on {results.settings.measures[0]}")
    table = Table("budget", "effect", "95% interval")
    for row in results.budgets[results.budgets["scope"] == ANY_PLAN].drop_duplicates("budget").to_dict("records"):
        table.add_row(f"{row['budget']:,.12g}", *format_estimate(row))
    console.print(table)
    console.print(f"\n{results.describe_effects()} The search is local, so a better plan may exist.")
    show_output_directory(results.folder)
    console.print(
        f"To run the best plan: abm run {shlex.quote(str(Path(results.folder or '', BEST_FILE)))}", soft_wrap=True
    )


def _show_best_plan(results: OptimizationResults) -> None:
    scenario, best = results.scenario, results.plans[results.plans["plan"] == 1]
    objective = f" for {results.settings.measures[0]}" * (len(best) > 1)
    _show_plans(f"The best plan{objective}", best)
    if not best["cost"].any():
        console.print("No plan that was found is better than none, within the constraint.")
        return
    show_heading("Its mean effects")
    table = Table("measure", "control", "effect", "95% interval", "")
    for row in results.effects[results.effects["plan"] == 1].to_dict("records"):
        view = scenario.select_claim(row["claim"]) if "claim" in row else scenario
        label = ", ".join(filter(None, [row["measure"], view.claim, row["group"] * (row["group"] != WHOLE)]))
        table.add_row(label, format_number(row["control"]), *format_effect_cells(view, row))
    console.print(table)


def _show_plans(heading: str, rows: pd.DataFrame) -> None:
    if rows.empty:
        show_heading(f"{heading}: none")
        return
    show_heading(heading)
    for number, plan in rows.groupby("plan"):
        records = plan.to_dict("records")
        console.print(f"{number}. {records[0]['description']} (cost {records[0]['cost']:,.12g})")
        for row in records:
            effect, interval = format_estimate(row)
            console.print(f"{INDENT} {row['measure']} {effect} ({interval})")
