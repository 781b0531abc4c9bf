"""DuckDB as an engine over Parquet files. It stores nothing itself, so any process can use it."""
