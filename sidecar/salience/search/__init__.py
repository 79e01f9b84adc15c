"""Keyword and vector search, shared by memories and documents."""
