"""A source's mapping as it is stored: its checks against the schema, its versions and its fields."""
