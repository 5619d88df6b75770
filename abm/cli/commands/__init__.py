"""A function for each command. These modules import lazily, so that `abm --help` starts quickly."""
