"""A sensitivity analysis: which settings drive an effect or a measure."""
