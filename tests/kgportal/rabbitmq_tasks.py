"""Tasks that count how often they start, and a way to keep a run waiting once it is claimed."""

import time

from django.conf import settings
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from ingest.models import Run
from kgportal.celery import app


@app.task
def attend(name):
    """Adds its name to the file `started`, and goes on for as long as the file `name` exists."""
    with (settings.KGPORTAL_HOME / "started").open("a") as log:
        print(name, file=log)
    while (settings.KGPORTAL_HOME / name).exists():
        time.sleep(0.05)


@receiver(post_save, sender=Run)
def _attend_claim(instance, update_fields, **details):
    if instance.status == Run.Status.RUNNING and instance.doing == "Starting" and not update_fields:
        transaction.on_commit(lambda: attend("run"))
