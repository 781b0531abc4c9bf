"""The job that puts the waiting questions to a service, a batch at a time, and keeps its answers."""

import re
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from kgportal.db.bulk import batched
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client, Credentials, Limits
from vocabularies.authorities import protocol
from vocabularies.authorities.protocol import Entity, Manifest, RefusedError
from vocabularies.models import Answer, Authority, Concept

_MOST_REFUSED = 3
"""After so many texts in a row, the fault is taken to be the service's."""
_LONGEST_PAUSE = 3600
_FORGOTTEN_AFTER = timedelta(days=90)


class LookUps(JobKind[Authority]):
    model = Authority
    attempts = 3

    def task_for(self, job: Authority) -> str:
        return "vocabularies.authorities.tasks.ask"

    def perform(self, claim: Claim[Authority]) -> None:
        authority = claim.job
        limits = Limits(
            deadline=2 * settings.KGPORTAL_HTTP_TIMEOUT, max_bytes=16 << 20, attempts=2, patience=60
        )
        # This keeps the address, which holds a key, out of messages that everyone can read.
        secret = Credentials(authority.url, secrets={authority.url: "the address"})
        credentials = secret if authority.shown_url != authority.url else None
        with Client(
            trusted=authority.trusted, credentials=credentials, limits=limits, tick=claim.tick
        ) as http:
            claim.tick("Asking the service")
            if authority.manifest is None:
                claim.save(manifest=protocol.read_manifest(http, authority.url).model_dump())
            _Asking(claim, http).work_off()
        _forget_old(claim)


class _Asking:
    def __init__(self, claim: Claim[Authority], http: Client) -> None:
        self.claim, self.authority, self.http = claim, claim.job, http
        self.manifest = Manifest.model_validate(self.authority.manifest)
        self.refused_in_a_row = 0
        self.refusal: RefusedError | None = None

    def work_off(self) -> None:
        """The latest questions go first, since someone may be typing them."""
        answers = self.authority.answers.order_by("failures", "-due", "id")
        while batch := list(answers.filter(due__lte=timezone.now())[: self.manifest.batch_size]):
            self._ask(batch)
        if self.refusal:
            raise self.refusal

    def _ask(self, batch: Sequence[Answer]) -> None:
        """A refused batch is halved, so that one awkward text holds up no other."""
        try:
            texts = [each.text for each in batch]
            results = protocol.query(self.http, self.authority.url, self.authority.type, texts)
        except RefusedError as error:
            if len(batch) > 1:
                self._ask(batch[: len(batch) // 2])
                self._ask(batch[len(batch) // 2 :])
                return
            self._put_off(batch)
            self.refusal, self.refused_in_a_row = error, self.refused_in_a_row + 1
            if self.refused_in_a_row == _MOST_REFUSED:
                raise
        except OutboundError:
            self._put_off(batch)
            raise
        else:
            self.refused_in_a_row = 0
            self._keep(batch, results)

    def _put_off(self, batch: Sequence[Answer]) -> None:
        for answer in batch:
            pause = min(10 * 2 ** min(answer.failures, 10), _LONGEST_PAUSE)
            answer.due, answer.failures = timezone.now() + timedelta(seconds=pause), answer.failures + 1
        with self.claim.writing():
            Answer.objects.bulk_update(batch, ["due", "failures"])

    def _keep(self, batch: Sequence[Answer], results: Sequence[list[Entity]]) -> None:
        concepts = {}
        for answer, entities in zip(batch, results, strict=True):
            offers: dict[str, object] = {}
            for entity in entities:
                if (concept := self._concept(entity)).uri:
                    concepts[concept.uri] = concept
                    offer = {"uri": concept.uri, "score": entity.score or 0, "match": bool(entity.match)}
                    offers.setdefault(concept.uri, offer)
            answer.offers, answer.due, answer.failures = list(offers.values()), None, 0
        with self.claim.writing():
            # A concept that some vocabulary has stays as it is.
            Concept.objects.bulk_create(concepts.values(), ignore_conflicts=True)
            for row in Concept.objects.filter(uri__in=concepts, status=Concept.Status.OFFERED):
                if row.details != (details := concepts[row.uri].details):
                    same = Concept.objects.filter(pk=row.pk, status=Concept.Status.OFFERED)
                    same.update(label=concepts[row.uri].label, details=details)
            for answer in batch:
                answer.answered = timezone.now()
            Answer.objects.bulk_update(batch, ["offers", "answered", "due", "failures"])

    def _concept(self, entity: Entity) -> Concept:
        vocabulary, label = self.authority.vocabulary, (entity.name or entity.id)[:400]
        service = re.sub(r"/key/[^/?]+", "", self.authority.url)
        details = {"prefLabel": {"": [label]}}
        return Concept(
            vocabulary=vocabulary,
            uri=self.manifest.uri_of(entity.id, service, vocabulary.namespace),
            status=Concept.Status.OFFERED,
            label=label,
            details=details | ({"definition": {"": [entity.description]}} if entity.description else {}),
        )


def _forget_old(claim: Claim[Authority]) -> None:
    """An answer in use is renewed well before this, so these are to texts that nobody asks about."""
    answers = claim.job.answers
    old = answers.filter(answered__lt=timezone.now() - _FORGOTTEN_AFTER, due=None)
    if old.exists():
        with claim.writing(lock=True):
            old.delete()
            named = {each["uri"] for offers in answers.values_list("offers", flat=True) for each in offers}
            offered = claim.job.vocabulary.concepts.filter(status=Concept.Status.OFFERED)
            for some in batched(set(offered.values_list("uri", flat=True)) - named):
                offered.filter(uri__in=some).delete()
