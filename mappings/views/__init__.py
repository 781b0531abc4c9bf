"""The pages for history, tables and the schema."""
