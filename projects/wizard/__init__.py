"""Making and editing a source in forms: a draft, a sample of its input, proposals, and a dry run."""
