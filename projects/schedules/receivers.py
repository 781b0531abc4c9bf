from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from ingest.models import Source
from projects.schedules.timetable import plan


@receiver(post_save, sender=Source)
def plan_next_run(instance: Source, update_fields: frozenset[str] | None, **signal: Any) -> None:
    if update_fields is None or update_fields & {"schedule", "enabled"}:
        plan(instance)
