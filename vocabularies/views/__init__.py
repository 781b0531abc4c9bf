"""The pages of vocabularies and concepts."""
