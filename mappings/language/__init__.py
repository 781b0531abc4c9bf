"""The mapping language, free of Django."""
