from typing import Any

from django.dispatch import receiver

from ingest.models import Dataset, NodeOverride, Run
from ingest.signals import published


@receiver(published)
def keep_hidden(dataset: Dataset, before: Run | None, **signal: Any) -> None:
    if before and NodeOverride.objects.filter(aspect=NodeOverride.Aspect.HIDDEN).exists():
        from linkage.successors import hiding

        hiding.keep_hidden(dataset, before)
