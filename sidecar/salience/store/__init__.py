"""SQLite: the connection, migrations, ids, times, and the one accessor of vectors."""
