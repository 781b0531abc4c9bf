from typing import Any

from django.dispatch import receiver

from exchange.models.rdf import NamedGraph
from ingest.graph import change_log
from ingest.models import Dataset, GraphChange
from ingest.signals import published


@receiver(published)
def note_run(dataset: Dataset, **signal: Any) -> None:
    # A named graph's run writes to the store itself, and changes candidates only if it has fields.
    if not NamedGraph.objects.filter(dataset=dataset, dataset__mapping__fields=None).exists():
        change_log.note(GraphChange.Kind.RUN, dataset.pk, [dataset.published_id or 0])
