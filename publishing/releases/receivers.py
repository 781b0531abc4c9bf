from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver

from mappings.models import Property
from publishing.models import Release


@receiver(post_delete, sender=Property)
def keep_private(instance: Property, **_: Any) -> None:
    """Earlier releases hold its values, which deleting it must not make public."""
    if instance.private:
        for pk, names in Release.objects.values_list("pk", "once_private"):
            Release.objects.filter(pk=pk).update(once_private=sorted({*names, instance.name}))
