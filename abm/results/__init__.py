"""Results as tables and as files: what every kind of study stores, and how."""
