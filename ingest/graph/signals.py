from django.dispatch import Signal

nodes_changed = Signal()
"""Sent inside the transaction of a decision on records, or of its undo, with `ids`.

They are the ids whose node may differ now, with all that are or were merged with them. `only_values`, if
given, says that nothing but their values and concepts was corrected.
"""

edges_counted = Signal()
"""Sent after the pass over all edges that follows any change to the graph."""

indexed = Signal()
"""Sent when the stored graph has caught up with some change."""

concept_ends_changed = Signal()
"""Sent inside the transaction in which values that edges end at may have got other concepts."""
