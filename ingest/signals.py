from django.dispatch import Signal

published = Signal()
"""Sent inside the transaction that publishes a run or rolls one back, with `dataset`."""

run_ended = Signal()
"""Sent with `run` once it has succeeded, failed or been held, and that is committed."""
