"""Robustness: the arms' effects over all the settings that the evidence allows."""
