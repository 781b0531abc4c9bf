"""A concept as a JSON snapshot, its state, which the history stores; and the functions that edit one."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from kgportal.db import bulk
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project
from kgportal.text import clean
from vocabularies import storage
from vocabularies.models import Concept, ConceptQuerySet, Vocabulary
from vocabularies.skos.data import (
    LINKS,
    MAX_INDEXED_BYTES,
    OFFERED,
    REMOVED,
    ConceptData,
    best_text,
    indexable,
    is_language,
    is_uri,
)

State = dict[str, Any]


def state_of(concept: Concept) -> State:
    return {
        "vocabulary": concept.vocabulary.code,
        "status": str(concept.status),
        "deprecated": concept.deprecated,
        "label": concept.label,
        "key": concept.key,
        "details": {name: value for name, value in concept.details.items() if name != "broader"},
        "broader": sorted(
            [*(parent.uri for parent in concept.broader.all()), *concept.details.get("broader", ())]
        ),
    }


def states_of(concepts: QuerySet[Concept]) -> dict[str, State]:
    """`state_of` for many, by URI."""
    homes = dict(concepts.values_list("uri", "vocabulary__code"))
    return {
        uri: {
            "vocabulary": homes[uri],
            **{name: getattr(each, name) for name in storage.FIELDS},
            "details": {name: value for name, value in each.details.items() if name != "broader"},
            "broader": each.parents,
        }
        for uri, each in storage.load(concepts).items()
        if uri in homes
    }


def put_state(uri: str, state: State | None) -> Concept | None:
    """Create or update the concept. None marks it as removed, and gives None if it never existed."""
    put_states({uri: state})
    return Concept.objects.select_related("vocabulary").filter(uri=uri).first()


@Project.lock()
def put_states(states: Mapping[str, State | None]) -> None:
    """Like `put_state`, for any number of concepts, which may name each other."""
    vocabularies = Vocabulary.objects.in_bulk(field_name="code")
    old = storage.load(Concept.objects.filter(uri__in=bulk.each_of(states)))
    named = {*states, *(uri for each in old.values() for uri in each.broader)}
    named.update(uri for state in states.values() if state for uri in state["broader"])
    rows = Concept.objects.filter(uri__in=bulk.each_of(named)).values_list("uri", "id", "vocabulary__code")
    ids, homes = {uri: pk for uri, pk, _ in rows}, {uri: code for uri, _, code in rows}
    new: dict[str, list[ConceptData]] = defaultdict(list)
    left: dict[str, list[ConceptData]] = defaultdict(list)
    for uri, state in states.items():
        if uri in old:
            left[homes[uri]].append(old[uri])
        if state is not None:
            homes[uri] = state["vocabulary"]
            fields = {name: state[name] for name in storage.FIELDS}
            new[homes[uri]].append(ConceptData(uri, **fields, broader=sorted(set(state["broader"]))))
        elif uri in old:
            # A concept that was copied from a service goes back to being one of its answers.
            was_copied = old[uri].added_in_portal and hasattr(vocabularies[homes[uri]], "authority")
            new[homes[uri]].append(replace(old[uri], status=OFFERED if was_copied else REMOVED))
    added = [uri for uri, state in states.items() if state is not None and uri not in ids]
    ids |= zip(added, bulk.reserve_ids(Concept, len(added)), strict=True)
    for code, concepts in new.items():
        if code not in vocabularies:
            raise PortalError(f"There is no vocabulary '{code}'.")
        members = {uri for uri, home in homes.items() if home == code}
        split = [storage.with_parents_split(concept, members) for concept in concepts]
        _write(vocabularies[code], split, ids, old)
    for code in sorted({*new, *left}):
        touched = [*new[code], *left[code]]
        changed = sorted({ids[concept.uri] for concept in touched})
        storage.notify_changed(vocabularies[code], changed, storage.keys_of(touched))


def _write(
    vocabulary: Vocabulary, concepts: list[ConceptData], ids: Mapping[str, int], stored: Container[str]
) -> None:
    keys = {concept.key for concept in concepts}
    holders = dict(vocabulary.concepts.keyed(bulk.each_of(keys)).values_list("key", "uri"))
    for concept in concepts:
        if not indexable(concept.uri):
            raise PortalError(f"The URI {concept.uri[:80]}… is longer than {MAX_INDEXED_BYTES:,} bytes.")
        if concept.key and (rival := holders.setdefault(concept.key, concept.uri)) != concept.uri:
            raise ConflictError(f"'{vocabulary.code}' already has a concept for '{concept.key}': {rival}.")
    fields = ("vocabulary_id", *storage.FIELDS)
    storage.update(
        fields, ((vocabulary.pk, *storage.row_of(c), ids[c.uri]) for c in concepts if c.uri in stored)
    )
    rows = ((ids[c.uri], c.uri, *storage.row_of(c)) for c in concepts if c.uri not in stored)
    bulk.insert_with_defaults(Concept, ("id", "uri", *storage.FIELDS), rows, vocabulary=vocabulary)
    storage.delete_derived(ids[concept.uri] for concept in concepts)
    storage.write_derived(vocabulary, concepts, ids)


def editable(concepts: ConceptQuerySet) -> QuerySet[Concept]:
    """Those that are neither removed nor from a closed vocabulary's file."""
    return concepts.present().exclude(imported=True, vocabulary__closed=True)


def why_read_only(concept: Concept) -> str:
    """Why a concept cannot be edited in the portal; or nothing."""
    if concept.candidate:
        return f"'{concept}' is still a candidate. Approve it first."
    if concept.status == Concept.Status.REMOVED:
        return f"'{concept}' is no longer in its vocabulary."
    if concept.status == Concept.Status.OFFERED:
        return f"'{concept}' is only a suggestion of its service. Map a value to it first."
    if concept.imported and concept.vocabulary.closed:
        return f"{concept.vocabulary.code} is closed: its concepts change only with a new version."
    return ""


def new_state(vocabulary: Vocabulary, label: str, language: str = "en") -> State:
    """The state of a concept that is added in the portal."""
    blank = {"status": "active", "deprecated": False, "label": "", "key": "", "details": {}, "broader": []}
    return with_label({"vocabulary": vocabulary.code, **blank}, label, language)


def with_label(state: State, text: str, language: str = "en") -> State:
    if not clean(text):
        raise PortalError("A concept needs a label.")
    return with_texts(state, "prefLabel", _labels([text]), language)


def with_own_label(state: State) -> State:
    """A concept that began as a candidate keeps that label, in English, when it is given others."""
    return (
        with_label(state, state["label"]) if state["key"] and "prefLabel" not in state["details"] else state
    )


def with_definition(state: State, text: str, language: str = "en") -> State:
    """Empty text takes the definition in that language away."""
    return with_texts(state, "definition", [text.replace("\r\n", "\n")], language)


def with_synonyms(state: State, texts: Iterable[str], language: str = "en") -> State:
    """These replace the synonyms in that language."""
    return with_texts(state, "altLabel", _labels(texts), language)


def with_broader(state: State, parents: Iterable[str], *, uri: str) -> State:
    """These URIs replace the parents of the concept `uri`. Reads the hierarchy, to refuse a cycle."""
    parents = sorted(set(parents))
    level = set(parents)
    seen: set[str] = set()
    while level:
        if uri in level:
            raise PortalError(f"'{state['label']}' cannot go under itself or one of its narrower concepts.")
        seen |= level
        above = storage.load(Concept.objects.filter(uri__in=level)).values()
        level = {parent for concept in above for parent in concept.parents} - seen
    return state | {"broader": parents}


def with_list(state: State, name: str, texts: Iterable[str]) -> State:
    """These replace its notations, or its links of one kind."""
    texts = sorted(set(map(clean, _labels(texts))) - {""})
    for text in set(texts).difference(state["details"].get(name, ())):
        if name in LINKS and not is_uri(text):
            raise PortalError(f"'{text}' is not a URI, such as https://example.org/concepts/1.")
    details = state["details"] | {name: texts}
    return state | {"details": {name: value for name, value in details.items() if value}}


def _labels(texts: Iterable[str]) -> list[str]:
    texts = list(texts)
    if not all(map(indexable, texts)):
        raise PortalError(f"A label may be at most {MAX_INDEXED_BYTES:,} bytes long.")
    return texts


def with_texts(state: State, name: str, texts: Iterable[str], language: str) -> State:
    """These replace its labels or notes of one kind in that language."""
    if not is_language(language.strip()):
        raise PortalError(f"'{language}' is not a language tag, such as en or pt-BR.")
    by_language = state["details"].get(name, {}) | {
        language.strip().lower(): sorted(set(map(clean, texts)) - {""})
    }
    details = state["details"] | {name: {tag: found for tag, found in by_language.items() if found}}
    if name == "prefLabel":
        state = state | {"label": best_text(details[name]) or state["label"]}
    return state | {"details": {name: value for name, value in details.items() if value}}
