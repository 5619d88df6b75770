"""The agents' groups and traits, from node tables and surveys."""
