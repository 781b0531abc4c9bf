"""Forms over a definition. Each changes only the keys that it shows, so the others survive an edit."""
