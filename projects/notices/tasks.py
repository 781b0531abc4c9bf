from datetime import timedelta

from django.utils import timezone

from ingest.models import Run
from kgportal.celery import app
from projects.notices.outbox import announce, send_overdue


@app.task
def send_overdue_notices() -> None:
    # A worker may have died between a run's end and its notices.
    for run in Run.objects.filter(heartbeat__gte=timezone.now() - timedelta(minutes=15)):
        announce(run)
    send_overdue()
