"""Turning a named graph's literals into terms. Each subject that has one is stored as a `SourceRow`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from io import BytesIO

from django.db.models import Count
from pyoxigraph import RdfFormat, parse

from exchange.models.rdf import NamedGraph, Submission, TermLiteral
from exchange.triples.lines import terms_of
from exchange.triples.translator import Translator
from exchange.triplestore import submission_triples
from ingest.models import Note, NoteData, SourceRow, TermCountChange, TermUse
from ingest.models.graph import BLOCK_BITS
from ingest.runs.attempts import Attempt
from ingest.runs.notes import save_notes
from kgportal.db import bulk
from kgportal.text import clean
from mappings.models import Field
from mappings.models.terms import LONGEST_TERM
from mappings.resolution.terms import term_ids

ConceptPredicates = dict[str, str]
"""The name of the concept property that each predicate stands for."""
Spelling = tuple[bytes, bytes]
"""A predicate and a literal."""


def concept_predicates(graph: NamedGraph, translator: Translator) -> ConceptPredicates:
    """The predicates whose literals are resolved. Of properties that share an IRI, the first by name wins."""
    properties = sorted(translator.schema.properties.items(), reverse=True) if graph.resolves_literals else []
    return {
        str(translator.properties[name]): name
        for name, each in properties
        if each.active and each.takes_concepts
    }


class LiteralStaging:
    """Stages the rows, terms and counts for submissions that a run adds or removes."""

    def __init__(self, attempt: Attempt, graph: NamedGraph, translator: Translator) -> None:
        self.attempt, self.predicates = attempt, concept_predicates(graph, translator)
        self.mapping = graph.dataset.mapping
        self.uses: Counter[int] = Counter()
        self.first_rows: dict[int, int] = {}
        self.dropped = 0
        with attempt.writing():
            self.fields = {
                predicate.encode(): Field.objects.update_or_create(
                    mapping=self.mapping,
                    name=name,
                    property=translator.schema.properties[name],
                    defaults={"origin": predicate[1:-1], "active": True},
                )[0]
                for predicate, name in self.predicates.items()
            }
            self.mapping.fields.exclude(name__in=self.predicates.values()).update(active=False)

    def add(self, submission: Submission) -> None:
        rows: dict[bytes, int] = {}
        spellings: dict[bytes, set[Spelling]] = defaultdict(set)
        places: dict[Spelling, int] = {}
        for row, subject, spelling in self._literals(submission):
            rows.setdefault(subject, row)
            places.setdefault(spelling, row)
            spellings[subject].add(spelling)
        terms, run = self._terms(submission, places), self.attempt.run
        for subjects in bulk.batched(spellings, 2500):
            with self.attempt.writing():
                ids = dict(zip(subjects, bulk.reserve_ids(SourceRow, len(subjects)), strict=True))
                source_rows = (
                    (id, run.dataset_id, run.pk, submission.pk, submission.name, rows[subject], False)
                    for subject, id in ids.items()
                )
                bulk.insert(
                    SourceRow, ("id", "dataset", "run", "digest", "file", "row", "flawed"), source_rows
                )
                uses = sorted(
                    {
                        (id >> BLOCK_BITS, terms[each], id)
                        for subject, id in ids.items()
                        for each in spellings[subject]
                        if each in terms
                    }
                )
                bulk.insert(TermUse, ("block", "term", "source_row"), uses)
            for _, term, source_row in uses:
                self.uses[term] += 1
                self.first_rows.setdefault(term, source_row)

    def remove(self, submission: Submission) -> None:
        source_rows = SourceRow.objects.filter(run=submission.staged_by_id, digest=submission.pk)
        for ids in bulk.batched(list(source_rows.values_list("id", flat=True))):
            uses = TermUse.objects.of_rows(ids)
            self.uses.subtract(dict(uses.values_list("term").annotate(Count("source_row"))))
            with self.attempt.writing():
                SourceRow.objects.filter(id__in=ids).update(withdrawn=self.attempt.run)

    def finish(self) -> None:
        run = self.attempt.run
        changes = ((run.pk, term, n, self.first_rows.get(term)) for term, n in sorted(self.uses.items()) if n)
        with self.attempt.writing():
            bulk.insert(TermCountChange, ("run", "term", "change", "first_row"), changes)
        self.attempt.save(dropped=self.dropped)

    def _literals(self, submission: Submission) -> Iterator[tuple[int, bytes, Spelling]]:
        if not self.fields:
            return
        lines = (line for chunk in submission_triples.stated(submission) for line in BytesIO(chunk))
        for row, line in enumerate(lines, 1):
            subject, predicate, object = terms_of(line)
            if predicate in self.fields and object.startswith(b'"'):
                yield row, subject, (predicate, object)

    def _terms(self, submission: Submission, places: dict[Spelling, int]) -> dict[Spelling, int]:
        texts: dict[bytes, dict[bytes, str]] = defaultdict(dict)
        notes = []
        parsed = parse(b"".join(b"[] %b %b .\n" % spelling for spelling in places), RdfFormat.TURTLE)
        for ((predicate, literal), row), quad in zip(places.items(), parsed, strict=True):
            text = clean(quad.object.value)
            if len(text.encode()) > LONGEST_TERM or "\0" in text:
                reason = (
                    f"A value may have up to {LONGEST_TERM} bytes, and no NUL. The triple itself is kept."
                )
                field = self.fields[predicate].name
                notes.append(
                    NoteData(Note.Kind.VALUE, submission.name, row, field, text.replace("\0", ""), reason)
                )
            elif text:
                texts[predicate][literal] = text
        save_notes(self.attempt, notes)
        self.dropped += len(notes)
        terms: dict[Spelling, int] = {}
        for predicate, spelled in texts.items():
            for some in bulk.batched(spelled):
                with self.attempt.writing():
                    ids = term_ids(self.fields[predicate], dict.fromkeys(spelled[each] for each in some))
                    rows = {(ids[spelled[each]], predicate.decode(), each.decode()) for each in some}
                    columns = ("term", "predicate", "literal")
                    known = TermLiteral.objects.filter(term__in=ids.values()).values_list(*columns)
                    bulk.insert(TermLiteral, columns, sorted(rows - set(known)))
                terms |= {(predicate, each): ids[spelled[each]] for each in some}
        return terms
