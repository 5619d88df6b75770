"""The engine behind Mesa's interface."""
