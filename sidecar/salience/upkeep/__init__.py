"""Keeping a store worth trusting."""
