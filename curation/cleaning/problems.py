"""A vocabulary's problems as the portal now has it."""

from django.db.models import QuerySet

from curation.cleaning.surveys import Topic, revisions
from vocabularies import storage
from vocabularies.models import Concept, Vocabulary
from vocabularies.quality.findings import Finding, Kind

AT_ONCE = 20_000
"""So many concepts take about two seconds."""


class Problems(Topic):
    name = "problems"

    def rests_on(self) -> object:
        return revisions(self._read()), sorted(self.uses())

    def is_quick(self) -> bool:
        return Concept.objects.active().filter(vocabulary__in=self._read()).count() <= AT_ONCE

    def find(self) -> list[Finding]:
        from vocabularies.quality.problems import find_problems

        concepts = {each.code: storage.load(each.concepts.active()) for each in self._read()}
        own = concepts.pop(self.vocabulary.code)
        return find_problems(own, self.uses(), {code: each.values() for code, each in concepts.items()})

    def identity(self, finding: Finding) -> tuple[str, ...]:
        fix = finding.fix
        # Which of two duplicates stays depends on their uses, which change.
        concepts = sorted(finding.concepts) if finding.kind == Kind.DUPLICATE else finding.concepts[:2]
        return str(finding.kind), *concepts, fix.property, fix.language, fix.old

    def uses(self) -> dict[str, int]:
        """Of the concepts that records link to, by URI."""
        return dict(self.vocabulary.concepts.active().filter(uses__gt=0).values_list("uri", "uses"))

    def _read(self) -> QuerySet[Vocabulary]:
        """The vocabulary, and those in which it may have doubles."""
        own = Vocabulary.objects.filter(pk=self.vocabulary.pk)
        return own if self.vocabulary.closed else own | Vocabulary.objects.filter(closed=True)
