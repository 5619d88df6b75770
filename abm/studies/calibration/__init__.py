"""A calibration: fitting settings to targets, and finding how well the targets identify them."""
