"""A run: every arm and replicate of one scenario, with every step kept."""
