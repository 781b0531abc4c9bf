from typing import Any

from django.apps import apps
from django.dispatch import receiver

from kgportal.backups import restored
from kgportal.jobs.kinds import labels
from kgportal.jobs.runner import release
from kgportal.models.jobs import JobStatus


@receiver(restored)
def release_jobs(**signal: Any) -> None:
    """The worker of a job that the backup caught halfway may live, but is ahead of these rows."""
    for model in map(apps.get_model, labels()):
        for job in model._default_manager.filter(status=JobStatus.RUNNING):
            release(job)
