"""Documents: their sources and chunks, the search over them, and the budget that they share with memories."""
