"""Whether learning wins: comparisons against a baseline, and training runs."""
