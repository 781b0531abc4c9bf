"""How matching by meaning stands, from its latest job. It loads no model."""

from django.conf import settings

from kgportal.models import Process
from kgportal.models.jobs import JobStatus
from mappings.models import Embedding


def has_worker() -> bool:
    return any(process.alive for process in Process.objects.filter(kind=Process.Kind.LONG))


def model_status() -> tuple[str, str]:
    """A word (`off`, `waiting`, `working`, `unavailable` or `ready`), and a sentence."""
    if not (model := settings.KGPORTAL_EMBEDDING_MODEL):
        return "off", "Suggestions go by spelling alone, as KGPORTAL_EMBEDDING_MODEL says."
    names = model.replace(",", " and ")
    jobs = list(Embedding.objects.filter(model=model))
    if failed := next((job for job in jobs if job.error), None):
        return "unavailable", f"Suggestions go by spelling alone. {failed.error}"
    if active := next((job for job in jobs if job.active), None):
        return "working", f"{names}. {active.message}"
    if any(job.status == JobStatus.SUCCEEDED for job in jobs) or any(
        settings.KGPORTAL_HOME.glob("embeddings/*")
    ):
        return "ready", names
    return "waiting", f"{names}. It is downloaded once there is a vocabulary."
