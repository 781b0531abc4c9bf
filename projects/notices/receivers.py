from typing import Any

from django.dispatch import receiver

from ingest.models import Run
from ingest.signals import run_ended


@receiver(run_ended)
def send_notices(run: Run, **signal: Any) -> None:
    from projects.notices.outbox import announce

    announce(run)
