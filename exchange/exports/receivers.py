from typing import Any

from django.dispatch import receiver

from exchange.models.exports import Export
from kgportal.backups import restored


@receiver(restored)
def forget_deleted_exports(files: set[str], **signal: Any) -> None:
    stored = Export.objects.exclude(file="").values_list("pk", "file")
    Export.objects.filter(pk__in=[pk for pk, file in stored if file not in files]).delete()
