"""Resolving a staged run's terms to concepts, and enforcing `unmatched: fail`."""

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from ingest.graph.places import first_places
from ingest.models import Note, NoteData, Run
from ingest.runs.attempts import Attempt
from ingest.runs.notes import save_notes
from ingest.store.reading import Store
from kgportal.db.bulk import IN_SIZE, analyse, batched
from kgportal.errors import PortalError
from mappings.models import Field, Link, Term
from mappings.resolution.terms import resolve_terms
from vocabularies.models import Concept

MOST_NAMED = 1000
TERMS_PER_TRANSACTION = 2000
"""Decisions wait for the same lock."""


def terms_after(run: Run) -> QuerySet[Term]:
    """The terms that a staged run's source would have in use."""
    change = Subquery(run.term_count_changes.filter(term=OuterRef("pk")).values("change"))
    terms = Term.objects.filter(field__in=run.dataset.mapping.fields.all())
    return terms.alias(staged=F("uses") + Coalesce(change, 0)).filter(staged__gt=0)


def resolve_staged(attempt: Attempt) -> None:
    attempt.report("Resolving values")
    terms = terms_after(attempt.run)
    strict = terms.filter(field__unmatched=Field.Unmatched.FAIL)
    # The strict fields come first, so that a run which fails on them has made no candidate.
    _resolve(attempt, strict)
    _require_matches(attempt, strict.filter(state=Term.State.UNMATCHED))
    _resolve(attempt, terms)


def _resolve(attempt: Attempt, terms: QuerySet[Term]) -> None:
    pending = list(terms.filter(state=Term.State.PENDING).order_by("id").values_list("id", flat=True))
    for ids in batched(pending, TERMS_PER_TRANSACTION):
        with attempt.writing(lock=True):
            resolve_terms(ids)
    if len(pending) >= IN_SIZE:
        analyse(Term, Link, Concept)


def _require_matches(attempt: Attempt, unmatched: QuerySet[Term]) -> None:
    terms = list(unmatched.select_related("field").order_by("id")[:MOST_NAMED])
    if not terms:
        return
    holders = Store.after(attempt.run).rows_by_term([term.pk for term in terms])
    firsts = first_places(attempt.run, [holders[term.pk] for term in terms])
    reason = "It matches nothing, and the field says `unmatched: fail`."
    notes = [
        NoteData(Note.Kind.VALUE, file, row, term.field.name, term.text, reason)
        for term, (_, file, row) in zip(terms, firsts, strict=True)
    ]
    save_notes(attempt, notes)
    first, others = notes[0], unmatched.count() - 1
    more = f" So it is with {others:,} more; the run's notes list them." if others else ""
    raise PortalError(
        f"{first.file}, row {first.row}: '{first.value}' in {first.field} matches nothing, and the field "
        f"says `unmatched: fail`.{more}"
    )
