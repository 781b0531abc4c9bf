from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from projects.models.bronze import Bronze


@receiver(post_delete, sender=Bronze)
def delete_table_file(instance: Bronze, **signal: Any) -> None:
    if instance.file:
        transaction.on_commit(partial(default_storage.delete, instance.file))
