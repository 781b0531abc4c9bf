from django.dispatch import Signal

published = Signal()
"""Sent inside the transaction that publishes a run or rolls one back, with `dataset` and the run `before`."""

run_ended = Signal()
"""Sent with `run` once it has succeeded, failed or been held, and that is committed."""

reporting = Signal()
"""A source's published `run` is reported on. A receiver gives more lines; `columns` has each field's."""
