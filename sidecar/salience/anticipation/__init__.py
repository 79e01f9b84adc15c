"""What will be needed before it is asked for: predictions, their weights, simulation and focus."""
