"""`salience web`: the dashboard and the report routes, or a hub."""
