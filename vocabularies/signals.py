from django.dispatch import Signal

concepts_changed = Signal()
"""Sent inside the changing transaction, with `vocabulary` and `concepts`.

`concepts` lists the ids of the concepts that were added, changed or removed, and `keys` the match keys
that they had before or have now. Both are None when anything in the vocabulary may have changed.
"""

vocabulary_deleting = Signal()
"""Sent under `Project.lock()` before `vocabulary` is deleted by `user`. A receiver refuses by raising."""

merges_wanted = Signal()
"""Sent with `vocabulary`. A receiver returns the survivors' URIs, by each merged concept's URI."""

matches_changed = Signal()
"""Sent with `vocabulary` and the ids of its `concepts` whose stored matches have changed."""
