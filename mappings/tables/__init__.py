"""Value tables: looking values up, editing rules, and their files."""
