"""Words, search terms and markup. Pure functions of strings."""
