from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver

from kgportal.backups import restored
from kgportal.models.jobs import JobStatus
from mappings.models import Property
from publishing.models import PublicCopy, Release


@receiver(post_delete, sender=Property)
def keep_private(instance: Property, **_: Any) -> None:
    """Earlier releases hold its values, which deleting it must not make public."""
    if instance.private:
        for pk, names in Release.objects.values_list("pk", "once_private"):
            Release.objects.filter(pk=pk).update(once_private=sorted({*names, instance.name}))


@receiver(restored)
def remake_replaced_copies(files: set[str], **_: Any) -> None:
    """The sweep sends their jobs, since no broker need run during a restore."""
    for copy in PublicCopy.objects.all():
        if not files.issuperset(copy.folder + file.name for file in copy.listing):
            PublicCopy.objects.filter(pk=copy.pk).update(status=JobStatus.QUEUED, attempt=0, worker="")
