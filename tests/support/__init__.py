"""Plain functions that several test packages use. Fixtures are in `conftest.py`."""
