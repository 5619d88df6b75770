"""An agent-based simulator of political polarization."""

# Numba, pandas and Mesa take seconds to import, so each name is loaded on first use.
lazy import abm.cognition as cognition
lazy import abm.evidence as evidence
lazy import abm.extend as extend
lazy import abm.papers as papers
lazy import abm.plot as plot
lazy import abm.stats as stats
lazy from abm.api import (
    analyze_robustness,
    calibrate,
    estimate_power,
    load_results,
    optimize_interventions,
    run,
    sensitivity,
    sweep,
)
lazy from abm.errors import InputError, ScenarioWarning
lazy from abm.estimation.api import estimate_intervention, estimate_reporting, estimate_updating
lazy from abm.export import export_network, to_networkx
lazy from abm.mesa.model import PolarizationModel
lazy from abm.report import write_report
lazy from abm.scenario import Scenario, load_scenario
lazy from abm.studies.run.results import Results

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "PolarizationModel",
    "Results",
    "Scenario",
    "ScenarioWarning",
    "analyze_robustness",
    "calibrate",
    "cognition",
    "estimate_intervention",
    "estimate_power",
    "estimate_reporting",
    "estimate_updating",
    "evidence",
    "export_network",
    "extend",
    "load_results",
    "load_scenario",
    "optimize_interventions",
    "papers",
    "plot",
    "run",
    "sensitivity",
    "stats",
    "sweep",
    "to_networkx",
    "write_report",
]
