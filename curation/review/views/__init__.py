"""The pages of the review workbench."""
