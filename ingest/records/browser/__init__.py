"""The graph browser: counts, and pictures of the schema and of neighbourhoods."""
