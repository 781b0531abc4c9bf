"""The database below the models: bulk reads and writes, SQLite's write queue, and upgrades."""
