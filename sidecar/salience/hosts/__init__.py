"""The ways in. Each is a thin adapter over the method table."""
