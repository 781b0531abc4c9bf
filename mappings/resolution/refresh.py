"""Resolving terms again when rules, concepts or fields change. All of it runs under `Project.lock()`."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db.models import Exists, OuterRef, Q, QuerySet

from kgportal.db.bulk import batched
from mappings.models import KEYWORD, Field, Rule, Table, Term
from mappings.resolution.replacements import former_keys
from mappings.resolution.resolver import Resolver
from mappings.resolution.table_scope import fields_of
from mappings.resolution.terms import resolve_terms
from mappings.signals import keyword_rules_changed
from vocabularies.models import Concept

_due: ContextVar[set[int] | None] = ContextVar("terms_due", default=None)


@contextmanager
def deferred_resolution() -> Iterator[None]:
    """Collect the terms that the block refreshes, and resolve each once when the outermost block ends."""
    if _due.get() is not None:
        yield
        return
    due: set[int] = set()
    token = _due.set(due)
    try:
        yield
    finally:
        _due.reset(token)
    if due:
        resolver = Resolver()
        resolve_terms(sorted(due), resolver)
        refresh_candidate_matches(resolver)


def refresh(terms: QuerySet[Term]) -> None:
    with deferred_resolution():
        due = _due.get()
        assert due is not None
        # A pending term belongs to a run, which resolves it before it publishes.
        due.update(id for id, state in terms.values_list("id", "state") if state != Term.State.PENDING)


def refresh_table(table: Table, keys: Collection[str] | None = None) -> None:
    """Refresh the terms that consult a table: those with these keys, else all."""
    of_keywords = table.property is not None and table.property.name == KEYWORD
    with deferred_resolution():
        if keys is None:
            refresh(Term.objects.all() if of_keywords else Term.objects.filter(field__in=fields_of(table)))
        for some in batched(keys or ()):
            # Without the field in it, the query is sure to use the index on keys.
            refresh(Term.objects.filter(key__in=some))
    if of_keywords:
        keyword_rules_changed.send(Table, keys=keys)


def refresh_candidate_matches(resolver: Resolver | None = None) -> None:
    """Resolve again the fields whose values can match candidates that other fields made.

    Such a match holds only while the candidate is in use, which any run or decision may change.
    """
    resolver = resolver or Resolver()
    of_concepts = Field.objects.filter(property__kind="concept")
    foreign = {each: some for each in of_concepts if (some := resolver.foreign_candidate_vocabularies(each))}
    if not (fields := list(foreign)):
        return
    searched = {vocabulary for some in foreign.values() for vocabulary in some}
    candidates = Concept.objects.filter(vocabulary__in=searched, status=Concept.Status.CANDIDATE)
    terms = Term.objects.filter(field__in=fields).exclude(state=Term.State.PENDING)
    # A value that has a rule or a concept changes only if there is a candidate with its key.
    has_candidate = Exists(candidates.filter(key__gt="", key=OuterRef("key")))
    terms = terms.filter((Q(rule=None) & ~Q(state=Term.State.MAPPED)) | Q(has_candidate))
    # Repeat until stable: a value that now matches another's candidate drops its own, which a third matched.
    for _ in fields:
        if not resolve_terms(list(terms.values_list("id", flat=True)), resolver):
            break


def refresh_concepts(concepts: Iterable[int] | None, keys: Iterable[str] | None) -> None:
    """Refresh the terms that link to these concepts or have these keys; without them, all."""
    with deferred_resolution():
        if concepts is None or keys is None:
            refresh(Term.objects.all())
            return
        concepts = list(concepts)
        for some_keys in batched({*keys, *former_keys(concepts)}):
            refresh(Term.objects.filter(key__in=some_keys))
        for some in batched(concepts):
            refresh(Term.objects.filter(links__concept__in=some))
            naming = Rule.objects.filter(concept__in=some).values("lookup")
            refresh(Term.objects.filter(Q(state=Term.State.STALE), Q(rule__lookup__in=naming) | Q(rule=None)))
