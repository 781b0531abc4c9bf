from typing import Any

from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from ingest.models import Source


@receiver([post_save, post_delete], sender=Source)
def keep_schedules(update_fields: frozenset[str] | None = None, **signal: Any) -> None:
    from projects.schedules.beat import synchronise

    if update_fields is None or update_fields & {"schedule", "enabled"}:
        synchronise()
