from django.dispatch import Signal

links_changed = Signal()
"""Sent inside the changing transaction, with `terms`: the ids of terms in use that now link differently."""

keyword_rules_changed = Signal()
"""Sent inside the changing transaction, with the `keys` of the values concerned, or None for any."""
