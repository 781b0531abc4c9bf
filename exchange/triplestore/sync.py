"""Bringing the store to what the database says. The caller holds the store's lease.

Every step may be repeated, so after a crash the same work is simply done again.
"""

from collections.abc import Iterable
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet, Sum

from exchange.models.rdf import NamedGraph, SparqlState, Submission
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
from exchange.triplestore.names import DEFAULT_IS_WHOLE, SCHEMA, concepts_graph, vocabulary_graph
from exchange.triplestore.node_triples import NodeDescriber
from exchange.triplestore.stamps import Stamp, present_stamp, rules_changed
from ingest.graph.hidden import hidden_candidates
from ingest.graph.index.upkeep import catch_up
from ingest.graph.overrides import ids_adding
from ingest.models import Consumer, GraphChange, Run, Source
from ingest.store.reading import Store
from kgportal.db.bulk import each_of
from kgportal.models import Project
from kgportal.snapshots import snapshot
from vocabularies.models import Concept, Vocabulary
from vocabularies.models.concepts import withholding

Kind = GraphChange.Kind
FEW_ROWS = 5000
LARGE_SHARE = 0.2
"""If more than a few rows and this share of all have changed, a rebuild is quicker than comparing them."""
DEFER_SOURCES_FROM = 50_000
"""Rows. The sources' graphs double the store's time and size, and few queries read them."""


def prepare(state: SparqlState, *, afresh: bool = False) -> None:
    """Reset the store if it is not this portal's, and undo what deleted graphs and failed runs left in it."""
    base = Project.get().base_iri
    if afresh or not generation.matches(state) or state.stamp.get("base") != base:
        _reset(state, base)
    # Before anything is loaded, since the IRI may have been registered again.
    for deleted in GraphChange.objects.filter(kind=Kind.GRAPH):
        updates.drop(concepts_graph(deleted.owner or 0))
        for iri in deleted.keys:
            updates.drop(iri)
        deleted.delete()
    for submission in interrupted_submissions().select_related("graph__dataset", "run", "withdrawal"):
        repair = submitted_graphs.reload if submission.stands else submitted_graphs.unload
        repair(submission, base_of(state))
        concept_links.relink(submission.graph, Translator())
        GraphChange.objects.filter(kind=Kind.SUBMISSION, owner=submission.pk).delete()


def base_of(state: SparqlState) -> str:
    """What the IRIs of provenance start with."""
    return Iris(state.stamp["base"], {}).base


def interrupted_submissions() -> QuerySet[Submission]:
    """Submissions whose run or withdrawal changed the store, and then failed or was cancelled."""
    begun = Submission.objects.filter(pk__in=GraphChange.objects.filter(kind=Kind.SUBMISSION).values("owner"))
    return begun.exclude(run__status__in=Run.ACTIVE).exclude(withdrawal__status__in=Run.ACTIVE)


def update(state: SparqlState) -> None:
    """Take in every change up to now, to the curated graph, the vocabularies and the schema."""
    prepare(state)
    # Merging and matching read the search index. It also goes first since it waits for long snapshots.
    catch_up()
    state.refresh_from_db(fields=["sources_wanted"])
    done = _update(state) if "rules" in state.stamp else None
    rebuilt = done is None
    while done is None:
        done = _rebuild(state)
    stamp, changes = done
    with generation.advancing(state), transaction.atomic():
        state.stamp, state.error = stamp | {"base": state.stamp["base"]}, ""
        state.save(update_fields=["generation", "stamp", "sources_deferred", "error"])
        GraphChange.objects.taken(Consumer.SPARQL, [each.pk for each in changes])
    if rebuilt:
        _unmark_default()


def _rebuild(state: SparqlState) -> tuple[Stamp, list[GraphChange]] | None:
    # Saved first, so that queries wait, and a rebuild that is cut short is taken up again.
    state.stamp.pop("rules", None)
    state.stamp["emptied"] = state.stamp.get("emptied") or Source.objects.exclude(published=None).exists()
    _unmark_default()
    state.save(update_fields=["stamp"])
    state.sources_deferred = not state.sources_wanted and Store.live().size("rows") >= DEFER_SOURCES_FROM
    if curated_graph.is_large() and not _holds_more_besides():
        _reset(state, state.stamp["base"])
    return _update(state)


def _holds_more_besides() -> bool:
    """Whether submissions and vocabularies so outweigh the curated graph that they are better left loaded."""
    submitted = NamedGraph.objects.aggregate(triples=Sum("size"))["triples"] or 0
    besides = submitted + 10 * Concept.objects.count()
    return besides > max(50 * Store.live().size("statements"), 20 * curated_graph.MANY)


def _unmark_default() -> None:
    store.update(f"DROP SILENT GRAPH <{DEFAULT_IS_WHOLE}>")


def _reset(state: SparqlState, base: str) -> None:
    emptied = bool(state.generation or state.stamp.get("emptied"))
    state.generation, state.stamp = "", {"base": base, "emptied": emptied}
    state.save(update_fields=["generation", "stamp"])
    store.clear()
    GraphChange.objects.filter(kind=Kind.SUBMISSION).delete()
    for submission in Submission.objects.standing().select_related("graph").order_by("id"):
        submitted_graphs.load(submission, base_of(state))
    with generation.advancing(state):
        state.save(update_fields=["generation"])


def _update(state: SparqlState) -> tuple[Stamp, list[GraphChange]] | None:
    """Apply the pending changes, and return them with the new stamp.

    Returns None, and writes nothing, if a rebuild is needed and `state` does not record that yet.
    """
    old = state.stamp
    with snapshot():
        new, describer = present_stamp(), NodeDescriber(with_sources=not state.sources_deferred)
        changes = list(
            GraphChange.objects.due(Consumer.SPARQL).exclude(kind__in=[Kind.SUBMISSION, Kind.GRAPH])
        )
        earlier = None if rules_changed(old, new) else _earlier_states(old, describer.sources, changes)
        if earlier is None and "rules" in old:
            return None
        terms = _keys(changes, Kind.TERMS)
        with withholding(partial(hidden_candidates, describer.fusion)):
            _update_vocabularies(old, new, changes)
        ontology = set(lines_of(describer.translator.ontology()))
        updates.change({SCHEMA: updates.difference(store.content(SCHEMA), ontology)})
        if terms or earlier is None:
            for graph in NamedGraph.objects.filter(resolves_literals=True).select_related("dataset"):
                concept_links.relink(graph, describer.translator, None if earlier is None else terms)
        if earlier is None:
            curated_graph.rebuild(describer)
        else:
            nodes, corrected = _keys(changes, Kind.NODES), _keys(changes, Kind.VALUES)
            if nodes or corrected or earlier:
                curated_graph.follow(describer, earlier, nodes)
                curated_graph.correct(describer, corrected - nodes)
            for source in describer.sources:
                if old["runs"].get(str(source.pk)) != new["runs"][str(source.pk)]:
                    curated_graph.rewrite_source(describer, source)
            curated_graph.relink(describer, terms, _given_changed_concepts(changes))
        if state.lacks_sources:
            curated_graph.add_sources(NodeDescriber())
            state.sources_deferred = False
    return new, changes


def _given_changed_concepts(changes: list[GraphChange]) -> list[str]:
    """A concept that a curator added to a record shows only while its vocabulary has it."""
    if not (own := [each for each in changes if each.kind == Kind.CONCEPTS]):
        return []
    whole = Q(vocabulary__in={each.owner for each in own if each.keys is None})
    return ids_adding(Concept.objects.filter(whole | Q(pk__in=each_of(_keys(own, Kind.CONCEPTS)))))


def _earlier_states(
    old: Stamp, sources: list[Source], changes: list[GraphChange]
) -> dict[Source, list[Store]] | None:
    """For each source whose published run changed, what the store may have of it. None asks for a rebuild."""
    if sources and not old["runs"]:
        return None  # Building is quicker than comparing with nothing.
    earlier = {}
    for source in sources:
        runs = {old["runs"].get(str(source.pk), [0])[0]}
        runs |= _keys((each for each in changes if each.owner == source.pk), Kind.RUN)
        if runs := runs - {source.published_id}:
            found = source.runs.in_bulk(runs)
            earlier[source] = [state for run in runs if (state := Store.kept(found.get(run)))]
            if len(earlier[source]) < len(runs):
                return None
    return None if _is_large(earlier) else earlier


def _is_large(earlier: dict[Source, list[Store]]) -> bool:
    changed = 0
    for source, states in earlier.items():
        now = Store.after(source.published)
        differing = (each for old in states for each in (old.without(now), now.without(old)))
        changed += max(rows.db.value(f"SELECT count(*) FROM {rows.rows}") for rows in differing)
    return changed > FEW_ROWS and changed > LARGE_SHARE * Store.live().size("rows")


def _update_vocabularies(old: Stamp, new: Stamp, changes: list[GraphChange]) -> None:
    before = old.get("vocabularies", {})
    for code in {each[0] for each in before.values()} - {each[0] for each in new["vocabularies"].values()}:
        updates.drop(vocabulary_graph(code))
    for vocabulary in Vocabulary.objects.all():
        id = str(vocabulary.pk)
        own = [each for each in changes if each.kind == Kind.CONCEPTS and each.owner == vocabulary.pk]
        if before.get(id) != new["vocabularies"][id] or any(each.keys is None for each in own):
            schemes.rewrite(vocabulary)
        elif changes:
            schemes.follow(vocabulary, _keys(own, Kind.CONCEPTS))


def _keys(changes: Iterable[GraphChange], kind: str) -> set:
    return {key for each in changes if each.kind == kind for key in each.keys or ()}
