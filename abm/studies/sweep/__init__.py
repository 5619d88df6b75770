"""A sweep: one scenario at many settings."""
