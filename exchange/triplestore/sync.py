"""Bringing the store to what the database says. The caller has the turn to write.

Every step may be repeated, so after a crash the same work is simply due again.
"""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from exchange.models.rdf import NamedGraph, SparqlChange, SparqlState, Submission
from exchange.triples.iris import Iris
from exchange.triples.lines import lines_of
from exchange.triples.translator import Translator
from exchange.triplestore import (
    concept_links,
    curated_graph,
    generation,
    schemes,
    store,
    submitted_graphs,
    updates,
)
from exchange.triplestore.names import SCHEMA, concepts_graph, vocabulary_graph
from exchange.triplestore.node_triples import Describer
from exchange.triplestore.stamps import Stamp, present_stamp, rules_changed
from ingest.graph.index.upkeep import catch_up
from ingest.models import Run, Source
from kgportal.db.bulk import batched
from kgportal.models import Project
from kgportal.snapshots import snapshot
from mappings.models.schema import Schema
from vocabularies.models import Vocabulary

Kind = SparqlChange.Kind


def prepare(state: SparqlState, *, afresh: bool = False) -> None:
    """See that the store is this portal's, and holds the submissions that stand and no others."""
    base = Project.get().base_iri
    if afresh or not generation.is_sealed(state) or state.reflects.get("base") != base:
        _start_again(state, base)
    # Before anything is loaded, since the IRI may have been registered again.
    for deleted in SparqlChange.objects.filter(kind=Kind.GRAPH):
        updates.drop(concepts_graph(deleted.owner or 0))
        for iri in deleted.keys:
            updates.drop(iri)
        deleted.delete()
    for submission in stray_submissions().select_related("graph__dataset", "run", "withdrawal"):
        (submitted_graphs.reload if submission.stands else submitted_graphs.unload)(
            submission, base_of(state)
        )
        concept_links.relink(submission.graph, Translator(Schema.read()))
        SparqlChange.objects.filter(kind=Kind.SUBMISSION, owner=submission.pk).delete()


def base_of(state: SparqlState) -> str:
    """What the IRIs of provenance start with."""
    return Iris(state.reflects["base"], {}).base


def stray_submissions() -> QuerySet[Submission]:
    """Those whose run or withdrawal changed the store, and then failed or was cancelled."""
    begun = Submission.objects.filter(
        pk__in=SparqlChange.objects.filter(kind=Kind.SUBMISSION).values("owner")
    )
    return begun.exclude(run__status__in=Run.ACTIVE).exclude(withdrawal__status__in=Run.ACTIVE)


def update(state: SparqlState) -> None:
    """Take in every change up to now, to the curated graph, the vocabularies and the schema."""
    prepare(state)
    # Merging and matching read the search index. It also goes first since it waits for long snapshots.
    catch_up()
    while (done := _update(state)) is None:
        # Saved first, so that a rebuilding which is cut short is taken up again whatever changes meanwhile.
        del state.reflects["rules"]
        state.save(update_fields=["reflects"])
    stamp, due = done
    with generation.sealing(state), transaction.atomic():
        state.reflects, state.error = stamp | {"base": state.reflects["base"]}, ""
        state.save(update_fields=["seal", "reflects", "error"])
        for some in batched(due):
            SparqlChange.objects.filter(id__in=[each.pk for each in some]).delete()


def _start_again(state: SparqlState, base: str) -> None:
    emptied = bool(state.seal or state.reflects.get("emptied"))
    state.seal, state.reflects = "", {"base": base, "emptied": emptied}
    state.save(update_fields=["seal", "reflects"])
    store.clear()
    SparqlChange.objects.filter(kind=Kind.SUBMISSION).delete()
    for submission in Submission.objects.standing().select_related("graph").order_by("id"):
        submitted_graphs.load(submission, base_of(state))
    with generation.sealing(state):
        state.save(update_fields=["seal"])


def _update(state: SparqlState) -> tuple[Stamp, list[SparqlChange]] | None:
    """None if the curated graph has to be rebuilt, and `state` does not say so yet."""
    old = state.reflects
    with snapshot():
        new, describer = present_stamp(), Describer()
        due = list(SparqlChange.objects.exclude(kind__in=[Kind.SUBMISSION, Kind.GRAPH]))
        spans = None if rules_changed(old, new) else _spans(old, describer.sources, due)
        if spans is None and "rules" in old:
            return None
        terms = _keys(due, Kind.TERMS)
        _update_vocabularies(old, new, due)
        ontology = set(lines_of(describer.translator.ontology()))
        updates.change({SCHEMA: updates.difference(store.content(SCHEMA), ontology)})
        if spans is None:
            curated_graph.rebuild(describer)
        else:
            if (nodes := _keys(due, Kind.NODES)) or spans:
                curated_graph.follow(describer, spans, nodes)
            for source in describer.sources:
                if old["runs"].get(str(source.pk)) != new["runs"][str(source.pk)]:
                    curated_graph.restate_source(describer, source)
            # A concept that a curator added to a record shows only while its vocabulary has it.
            corrected = (
                describer.fusion.overrides.values if any(each.kind == Kind.CONCEPTS for each in due) else ()
            )
            curated_graph.relink(describer, terms, corrected)
        if terms or spans is None:
            for graph in NamedGraph.objects.filter(resolves_literals=True).select_related("dataset"):
                concept_links.relink(graph, describer.translator, None if spans is None else terms)
    return new, due


def _spans(
    old: Stamp, sources: list[Source], due: list[SparqlChange]
) -> dict[Source, tuple[int, int]] | None:
    """For each source that has moved, the first and last run that it has stood at. None if that won't do."""
    if sources and not old["runs"]:
        return None  # Building is quicker than comparing with nothing.
    spans = {}
    for source in sources:
        runs = {old["runs"].get(str(source.pk), [0])[0], source.published_id or 0}
        runs |= _keys((each for each in due if each.owner == source.pk), Kind.RUN)
        # The next run of its source deletes what a rolled-back run stated, and so the trace of what changed.
        for undone in source.runs.filter(pk__in=runs).exclude(rolled_back=None):
            if source.runs.filter(started__gt=undone.rolled_back).exists():
                return None
        if len(runs) > 1:
            spans[source] = (min(runs), max(runs))
    return spans


def _update_vocabularies(old: Stamp, new: Stamp, due: list[SparqlChange]) -> None:
    before = old.get("vocabularies", {})
    for code in {each[0] for each in before.values()} - {each[0] for each in new["vocabularies"].values()}:
        updates.drop(vocabulary_graph(code))
    for vocabulary in Vocabulary.objects.all():
        id = str(vocabulary.pk)
        own = [each for each in due if each.kind == Kind.CONCEPTS and each.owner == vocabulary.pk]
        if before.get(id) != new["vocabularies"][id] or any(each.keys is None for each in own):
            schemes.restate(vocabulary)
        elif due:
            schemes.follow(vocabulary, _keys(own, Kind.CONCEPTS))


def _keys(due: Iterable[SparqlChange], kind: str) -> set:
    return {key for each in due if each.kind == kind for key in each.keys or ()}
