"""A concept as a JSON snapshot, its state, which the history stores; and the functions that edit one."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project
from kgportal.text import clean
from vocabularies import storage
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos.data import (
    LINKS,
    MAX_INDEXED_BYTES,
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


@Project.lock()
def put_state(uri: str, state: State | None) -> Concept | None:
    """Create or update the concept. None marks it as removed, and gives None if it never existed."""
    concept = Concept.objects.select_related("vocabulary").filter(uri=uri).first()
    old = storage.load(Concept.objects.filter(uri=uri)).get(uri)
    homes = [concept.vocabulary] if concept else []
    if state is not None:
        vocabulary = _vocabulary_for(uri, state)
        fields = {name: state[name] for name in storage.FIELDS}
        new = ConceptData(uri, **fields, broader=sorted(set(state["broader"])))
    elif concept and old:
        vocabulary, new = concept.vocabulary, replace(old, status=REMOVED)
    else:
        return None

    ids = dict(vocabulary.concepts.filter(uri__in=new.parents).values_list("uri", "id"))
    new = storage.with_parents_split(new, ids)
    concept = concept or Concept(uri=uri)
    concept.vocabulary = vocabulary
    for name in storage.FIELDS:
        setattr(concept, name, getattr(new, name))
    concept.save(update_fields=["vocabulary", *storage.FIELDS] if concept.pk else None)
    storage.delete_derived([concept.pk])
    storage.write_derived(vocabulary, [new], ids | {uri: concept.pk})

    keys = storage.keys_of([old, new] if old else [new])
    for home in dict.fromkeys([vocabulary, *homes]):
        storage.notify_changed(home, [concept.pk], keys)
    return concept


def _vocabulary_for(uri: str, state: State) -> Vocabulary:
    if not indexable(uri):
        raise PortalError(f"The URI {uri[:80]}… is longer than {MAX_INDEXED_BYTES:,} bytes.")
    vocabulary = Vocabulary.objects.filter(code=state["vocabulary"]).first()
    if vocabulary is None:
        raise PortalError(f"There is no vocabulary '{state['vocabulary']}'.")
    if state["key"] and (rival := vocabulary.concepts.keyed([state["key"]]).exclude(uri=uri).first()):
        raise ConflictError(f"'{vocabulary.code}' already has a concept for '{state['key']}': {rival.uri}.")
    return vocabulary


def why_read_only(concept: Concept) -> str:
    """Why a concept cannot be edited in the portal; or nothing."""
    if concept.candidate:
        return f"'{concept}' is still a candidate. Approve it first."
    if concept.status == Concept.Status.REMOVED:
        return f"'{concept}' is no longer in its vocabulary."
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
    state = _with_texts(state, "prefLabel", _labels([text]), language)
    return state | {"label": best_text(state["details"]["prefLabel"])}


def with_definition(state: State, text: str, language: str = "en") -> State:
    """Empty text takes the definition in that language away."""
    return _with_texts(state, "definition", [text.replace("\r\n", "\n")], language)


def with_synonyms(state: State, texts: Iterable[str], language: str = "en") -> State:
    """These replace the synonyms in that language."""
    return _with_texts(state, "altLabel", _labels(texts), language)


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
    for text in texts:
        if name in LINKS and not is_uri(text):
            raise PortalError(f"'{text}' is not a URI, such as https://example.org/concepts/1.")
    details = state["details"] | {name: texts}
    return state | {"details": {name: value for name, value in details.items() if value}}


def _labels(texts: Iterable[str]) -> list[str]:
    texts = list(texts)
    if not all(map(indexable, texts)):
        raise PortalError(f"A label may be at most {MAX_INDEXED_BYTES:,} bytes long.")
    return texts


def _with_texts(state: State, name: str, texts: Iterable[str], language: str) -> State:
    if not is_language(language.strip()):
        raise PortalError(f"'{language}' is not a language tag, such as en or pt-BR.")
    by_language = state["details"].get(name, {}) | {
        language.strip().lower(): sorted(set(map(clean, texts)) - {""})
    }
    details = state["details"] | {name: {tag: found for tag, found in by_language.items() if found}}
    return state | {"details": {name: value for name, value in details.items() if value}}
