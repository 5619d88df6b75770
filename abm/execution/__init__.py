"""Runs batches of scenarios on threads or a cluster, with a checkpoint from which a study can resume."""
