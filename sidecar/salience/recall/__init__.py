"""Recall: gather, rank, gate, cool down, render, log, and learn from what helped."""
