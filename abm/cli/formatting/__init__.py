"""Terminal output: a module for each kind of study, and the tables that they share."""
