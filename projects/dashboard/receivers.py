from typing import Any

from django.db import transaction
from django.dispatch import receiver

from ingest.signals import published


@receiver(published)
def measure(**signal: Any) -> None:
    from projects.dashboard.measurements import record_measurement

    transaction.on_commit(record_measurement, robust=True)
