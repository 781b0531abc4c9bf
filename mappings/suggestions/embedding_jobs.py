"""Downloading the embedding model, and computing the vectors that `embeddings` finds missing."""

from django.conf import settings
from tqdm import tqdm

from kgportal.errors import PortalError
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import RUN_JOB, JobKind
from mappings.models import Embedding
from mappings.suggestions.catalogue import Catalogue
from mappings.suggestions.embeddings import open_vectors


class EmbeddingJobs(JobKind[Embedding]):
    model = Embedding

    def perform(self, claim: Claim[Embedding]) -> None:
        compute()

    def task_for(self, job: Embedding) -> str | None:
        return None if job.machine else RUN_JOB


def compute(*, progress: bool = False) -> int:
    """Download the model if need be, and embed the labels that have no vector. Gives their number."""
    if not settings.KGPORTAL_EMBEDDING_MODEL:
        raise PortalError("Set KGPORTAL_EMBEDDING_MODEL to a model's folder, or to its name on the hub.")
    vectors = open_vectors(download=True)
    missing = vectors.missing(Catalogue().index().segments)
    with tqdm(total=len(missing), unit=" labels", disable=None if progress else True) as bar:
        vectors.compute(missing, bar.update)
    return len(missing)
