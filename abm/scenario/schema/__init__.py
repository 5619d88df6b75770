"""The settings, as frozen pydantic models: one class for each table of a scenario file."""
