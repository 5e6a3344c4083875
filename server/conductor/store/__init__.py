"""The SQLite database and its migrations. Each feature declares its own tables."""
