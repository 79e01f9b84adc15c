"""Measuring quality, and the demo."""
