"""Storing and forgetting memories, and the graph and features that follow from them."""
