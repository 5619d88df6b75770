"""Reading users' files. This module imports nothing, so that loading a scenario does not load Arrow."""
