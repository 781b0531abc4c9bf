from django.conf import settings
from django.db.models import Max

from kgportal import files
from kgportal.celery import app
from kgportal.jobs import runner
from mappings.models import Embedding
from vocabularies.models import Vocabulary


@app.task
def embed_new_labels() -> None:
    """Have the model read a vocabulary soon after its import, so that the first curator need not wait."""
    imported = Vocabulary.objects.aggregate(last=Max("imported_at"))["last"]
    if imported and settings.KGPORTAL_EMBEDDING_MODEL and files.are_local():
        key = {"model": settings.KGPORTAL_EMBEDDING_MODEL, "machine": ""}
        if not Embedding.objects.filter(**key, started__gt=imported).exists():
            runner.request(Embedding, **key)
