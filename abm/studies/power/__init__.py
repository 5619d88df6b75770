"""A power analysis: field experiments simulated inside the society."""
