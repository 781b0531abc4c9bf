"""Downloading the embedding model, and computing the vectors and weights that `embeddings` finds missing."""

from collections.abc import Callable

from django.conf import settings

from kgportal.errors import PortalError
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import RUN_JOB, JobKind
from mappings.models import Embedding, Term
from vocabularies.models import Concept

_AHEAD = 5000


class EmbeddingJobs(JobKind[Embedding]):
    model = Embedding
    # What is done is kept, so a restart in the middle costs little.
    attempts = 3

    def perform(self, claim: Claim[Embedding]) -> None:
        compute(claim.tick)

    def task_for(self, job: Embedding) -> str | None:
        return None if job.machine else RUN_JOB


def compute(report: Callable[[str], object] = str) -> int:
    """Download the model if need be, embed the labels that have no vector, and tune. Gives their number."""
    from mappings.suggestions.catalogue import CATALOGUE
    from mappings.suggestions.embeddings import tuned_path
    from vocabularies.similarity.tuning import tune

    if not settings.KGPORTAL_EMBEDDING_MODEL:
        raise PortalError(
            "KGPORTAL_EMBEDDING_MODEL turns the embedding model off. Unset it, or name a model."
        )
    report("Getting the model")
    meanings = CATALOGUE.embeddings.open(download=True)
    index, tunable = CATALOGUE.contents()
    missing = meanings.missing(index.segments)
    meanings.compute(missing, lambda done: report(f"Read {done:,} of {len(missing):,} labels"))
    paths = {vocabulary: tuned_path(meanings, name) for vocabulary, name in tunable.items()}
    untuned = {vocabulary: path for vocabulary, path in paths.items() if not path.exists()}
    # Tuning takes one core, so the other reads the values that are to be ranked next.
    values = _queue(_AHEAD) if untuned else []
    meanings.read_ahead(values)
    for vocabulary, path in untuned.items():
        report("Learning from a vocabulary's synonyms")
        tune(index, meanings, vocabulary).write(path)
    meanings.compute(values)
    CATALOGUE.embeddings.look_again()
    return len(missing)


def read_queue(report: Callable[[str], object]) -> None:
    """Embed the values that wait for review, which the first recommendations otherwise do."""
    from mappings.suggestions.catalogue import CATALOGUE

    meanings = CATALOGUE.embeddings.open()
    values = meanings.lacking(_queue())
    meanings.compute(values, lambda done: report(f"Read {done:,} of {len(values):,} values"))


def _queue(most: int | None = None) -> list[str]:
    candidates = Concept.objects.awaiting().order_by("-uses").values_list("label", flat=True)
    terms = Term.objects.waiting().order_by("-uses").values_list("text", flat=True)
    return [*candidates[:most], *terms[:most]][:most]
