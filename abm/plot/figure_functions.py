"""The function of each figure that a study may declare, by name. Each is imported only when it is used."""

# ruff: noqa: F401
lazy from abm.plot.agents.density import distribution
lazy from abm.plot.agents.joint import joint_distribution
lazy from abm.plot.agents.network_figures import animation, network
lazy from abm.plot.calibration_fit import calibration, calibration_ranges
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
