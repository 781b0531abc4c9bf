"""Findings about a vocabulary, which are stored until what they rest on changes.

A small vocabulary is surveyed by the request that asks, and a large one by a worker.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import ClassVar

from django.db import transaction
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from curation.sheet import answers
from kgportal import __version__
from kgportal.db import bulk
from kgportal.errors import NotReadyError, PortalError
from kgportal.garbage import seldom_collecting
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from vocabularies.models import Dismissal, StoredFinding, Survey, Vocabulary
from vocabularies.quality.findings import Finding

_TOPICS = {
    "problems": "curation.cleaning.problems.Problems",
    "parents": "curation.cleaning.parents.Parents",
    "concepts": "curation.proposed_concepts.survey.MissingConcepts",
    "matches": "curation.alignment.proposals.Matches",
}


digest = partial(answers.digest, size=16)


class Surveyed(ABC):
    """What a survey looks for."""

    name: ClassVar[str]

    def __init__(self, vocabulary: Vocabulary, other: str = "") -> None:
        self.vocabulary, self.other = vocabulary, other

    @abstractmethod
    def rests_on(self) -> object:
        """Plain values, read anew, that differ whenever the findings may."""

    @abstractmethod
    def is_quick(self) -> bool:
        """Whether a request can wait for it."""

    @abstractmethod
    def rows(self) -> Iterable[tuple[object, ...]]:
        """The columns of each `StoredFinding` from `key` on, as database values, in the order of listing."""

    def findings(self) -> QuerySet[StoredFinding]:
        """Those that nobody has dismissed. It raises `NotReadyError` rather than give stale ones."""
        key = {"vocabulary": self.vocabulary, "topic": self.name, "other": self.other}
        survey = Survey.objects.filter(**key).first()
        # Also before the first survey, since it raises while the embedding model is on its way.
        basis = self._basis()
        if survey is None or survey.basis != basis:
            if not self.is_quick():
                job = runner.request(Survey, **key)
                if job.error:
                    raise PortalError(f"{job} failed: {job.error}")
                raise NotReadyError(f"{job}. {job.progress or 'Waiting for a worker'}".rstrip(".") + ".")
            survey = survey or Survey.objects.get_or_create(**key, defaults={"status": "skipped"})[0]
            basis, rows = self.survey(survey)
            with transaction.atomic():
                _store(survey, basis, rows)
        return self.stored()

    def stored(self) -> QuerySet[StoredFinding]:
        """Like `findings`, but as the last survey left them."""
        surveys = Survey.objects.filter(vocabulary=self.vocabulary, topic=self.name, other=self.other)
        found = StoredFinding.objects.filter(survey=surveys.values_list("pk", flat=True).first() or 0)
        return found.exclude(key__in=Dismissal.objects.values("key")).order_by("id")

    def survey(self, survey: Survey) -> tuple[str, list[tuple[object, ...]]]:
        """The basis and the rows to store. The basis is read first, so a change meanwhile makes it stale."""
        with seldom_collecting():
            return self._basis(), [(survey.pk, *row) for row in self.rows()]

    def _basis(self) -> str:
        return digest(__version__, self.rests_on())


class Topic(Surveyed):
    """A survey of the vocabulary's own concepts."""

    @abstractmethod
    def find(self) -> Iterable[Finding]:
        """In the order of listing."""

    def identity(self, finding: Finding) -> tuple[str, ...]:
        """What makes it the same finding in a later survey, so that ticks and dismissals last."""
        return (finding.concepts[0],)

    def rows(self) -> Iterator[tuple[object, ...]]:
        labels = dict(self.vocabulary.concepts.values_list("uri", "label"))
        for each in self.find():
            key = digest(self.name, self.other, *self.identity(each))
            fix = {name: value for name, value in each.fix._asdict().items() if value}
            described = (str(each.kind), labels.get(each.concepts[0], ""), json.dumps(each.concepts))
            yield key, *described, json.dumps(fix), each.reason, each.confidence


def _store(survey: Survey, basis: str, rows: Iterable[tuple[object, ...]]) -> None:
    # First, since the row's lock makes two requests that store at once take turns.
    Survey.objects.filter(pk=survey.pk).update(basis=basis)
    survey.findings.all().delete()
    bulk.insert(
        StoredFinding, ("survey", "key", "kind", "label", "concepts", "fix", "reason", "confidence"), rows
    )


def revisions(vocabularies: QuerySet[Vocabulary]) -> list[tuple[object, ...]]:
    return list(vocabularies.order_by("pk").values_list("pk", "revision", "checksum", "closed"))


class Surveys(JobKind[Survey]):
    model = Survey

    def perform(self, claim: Claim[Survey]) -> None:
        survey = claim.job
        topic: Surveyed = import_string(_TOPICS[survey.topic])(survey.vocabulary, survey.other)
        claim.report("A worker is at it")
        with suppress(NotReadyError):  # The embedding model is not. The page that waits asks again.
            basis, rows = topic.survey(survey)
            with claim.writing():
                _store(survey, basis, rows)
