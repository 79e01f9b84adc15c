"""The ways in that keep answering. Each is a thin adapter over the method table."""
