"""Turning a named graph's literals into terms. Each subject that has one is stored as a row."""

from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO

from django.conf import settings
from pyoxigraph import RdfFormat, parse

from exchange.models.rdf import NamedGraph, Submission, TermLiteral
from exchange.triples.lines import terms_of
from exchange.triples.translator import Translator
from exchange.triplestore import submission_triples
from ingest.models import Note, NoteData
from ingest.runs.attempts import Attempt
from ingest.runs.differences import Difference
from ingest.runs.notes import save_notes
from ingest.store.counts import Counts
from ingest.store.parts import COLUMNS, StoredPart, new_stem, write_part
from ingest.store.reading import Store
from ingest.store.writing import reserve_row_ids
from kgportal.columnar.engine import Session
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
        self.difference = Difference(attempt)
        self.added: list[StoredPart] = []
        self.gone: list[int] = []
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
        for subjects in bulk.batched(spellings, settings.KGPORTAL_PART_ROWS):
            ids, db = dict(zip(subjects, reserve_row_ids(len(subjects)), strict=True)), Session()
            # In the place of a digest, a row has its submission.
            stored = (
                (id, run.pk, submission.pk, submission.name, rows[each], False) for each, id in ids.items()
            )
            uses = (
                (id, terms[one], None) for each, id in ids.items() for one in spellings[each] if one in terms
            )
            tables = {"rows": db.table(COLUMNS["rows"], stored), "uses": db.table(COLUMNS["uses"], uses)}
            self.added.append(write_part(db, tables, new_stem(run)))

    def remove(self, submission: Submission) -> None:
        earlier = self.difference.earlier
        self.gone += earlier.db.column(f"SELECT row_id FROM {earlier.rows} WHERE digest = {submission.pk}")

    def finish(self) -> None:
        self.difference.count(Counts.of(Store(self.added)), self.gone)
        self.difference.stage(self.added)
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
