"""The concepts that a value may mean. Importing this is cheap: the first suggestion loads the index."""

from mappings.suggestions.ranking import Ask, Suggestion, notice, suggest, suggest_many

__all__ = ["Ask", "Suggestion", "notice", "suggest", "suggest_many"]
