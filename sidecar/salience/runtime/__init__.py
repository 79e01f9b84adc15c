"""A running sidecar: on a host's pipes, inside another program, or in a replay."""
