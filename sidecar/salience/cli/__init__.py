"""The `salience` command. A command imports what is slow to load when it runs, so that all start quickly."""
