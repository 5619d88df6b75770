"""Checks that follow the schema's own, and the wording of validation errors."""
