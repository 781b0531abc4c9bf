from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from ingest.models import Source
from projects.models.bronze import Bronze


@receiver(post_delete, sender=Bronze)
def delete_table_file(instance: Bronze, **signal: Any) -> None:
    if instance.file and not Bronze.objects.filter(file=instance.file).exists():
        transaction.on_commit(partial(default_storage.delete, instance.file))


@receiver(post_delete, sender=Source)
def delete_files_of_steps(instance: Source, **signal: Any) -> None:
    from projects.bronze.files import delete_unused

    transaction.on_commit(partial(delete_unused, instance.pk))
