"""Figures. They read results, never run the model, and leave Matplotlib's global state alone."""

# Lazy, so that a run's figures do not import the libraries of other studies.
lazy from abm.plot.agents.density import distribution
lazy from abm.plot.agents.joint import joint_distribution
lazy from abm.plot.agents.network_figures import animation, network
lazy from abm.plot.calibration_fit import calibration, calibration_ranges
lazy from abm.plot.catalogue import available
lazy from abm.plot.files import save, save_figures
lazy from abm.plot.layout.colours import arm_style, group_style
lazy from abm.plot.layout.legends import caption, numbers
lazy from abm.plot.layout.panels import create_panels
lazy from abm.plot.layout.style import use_style
lazy from abm.plot.optimization import budget_curve, finalist_plans, pareto_front
lazy from abm.plot.power_designs import power_curve, spillover_bias
lazy from abm.plot.robust_ranges import robustness, robustness_drivers
lazy from abm.plot.run.cascades import cascade_sizes
lazy from abm.plot.run.forest import effects
lazy from abm.plot.run.over_time import beliefs, effect_over_time, group_trajectories, trajectories
lazy from abm.plot.run.replicates import outcomes
lazy from abm.plot.sensitivity_bars import sensitivity
lazy from abm.plot.sweep.lines import sweep_lines
lazy from abm.plot.sweep.maps import best_arm, heat_map

__all__ = [
    "animation",
    "arm_style",
    "available",
    "beliefs",
    "best_arm",
    "budget_curve",
    "calibration",
    "calibration_ranges",
    "caption",
    "cascade_sizes",
    "create_panels",
    "distribution",
    "effect_over_time",
    "effects",
    "finalist_plans",
    "group_style",
    "group_trajectories",
    "heat_map",
    "joint_distribution",
    "network",
    "numbers",
    "outcomes",
    "pareto_front",
    "power_curve",
    "robustness",
    "robustness_drivers",
    "save",
    "save_figures",
    "sensitivity",
    "spillover_bias",
    "sweep_lines",
    "trajectories",
    "use_style",
]
