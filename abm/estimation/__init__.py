"""Estimating settings from an experiment's responses, with intervals clustered by participant."""
