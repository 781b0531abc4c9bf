from django.dispatch import Signal

links_changed = Signal()
"""Sent inside the changing transaction, with `terms`: the ids of terms in use that now link differently."""

keyword_rules_changed = Signal()
"""Sent inside the changing transaction, with the `keys` of the values concerned, or None for any."""

made_private = Signal()
"""Sent inside the transaction that has made properties private. A receiver raises to refuse that."""

repeats_wanted = Signal()
"""Asks the store, with `groups` of terms' ids, how often rows hold several terms of a group.

The answer has, by group, how far the sum of its terms' uses overstates its rows.
"""
