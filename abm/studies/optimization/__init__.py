"""The best plan of interventions for a budget."""
