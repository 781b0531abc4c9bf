"""From RDF statements to a scheme and its concepts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from kgportal.errors import PortalError
from kgportal.formats.rdf.parser import read_statements
from vocabularies.skos.codes import stand_in_label
from vocabularies.skos.data import (
    ACTIVE,
    CANDIDATE,
    DCT,
    IDENTIFIERS,
    KGPORTAL,
    LABELS,
    LINKS,
    MAX_INDEXED_BYTES,
    OWL,
    RDF,
    RDFS,
    REMOVED,
    SKOS,
    SKOS_XL,
    TEXTS,
    ConceptData,
    Scheme,
    best_text,
    indexable,
)
from vocabularies.skos.graph import ISO_THES, SkosGraph
from vocabularies.skos.statuses import STATUS_PROPERTIES, is_retired, unread_flags

_DC = "http://purl.org/dc/elements/1.1/"
TITLES = (DCT + "title", _DC + "title", SKOS + "prefLabel", RDFS + "label")
DESCRIPTIONS = (DCT + "description", _DC + "description", SKOS + "definition", RDFS + "comment")
LICENCES = (DCT + "license", "http://creativecommons.org/ns#license", DCT + "rights", _DC + "rights")
_PLACES = tuple(SKOS + name for name in ("inScheme", "topConceptOf", "broader", "narrower"))
_TEXTS = {predicate: name for name, predicate in TEXTS.items()} | {SKOS_XL + name: name for name in LABELS}
_LISTS = {predicate: name for name, predicate in (LINKS | IDENTIFIERS).items()}
_PROPERTIES = {*_PLACES, *_TEXTS, *_LISTS, *STATUS_PROPERTIES, SKOS + "hasTopConcept"}
_LABEL_PROPERTIES = (SKOS + "prefLabel", SKOS_XL + "prefLabel", RDFS + "label")
_OTHER_CLASSES = (
    *(SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")),
    *(ISO_THES + name for name in ("ConceptGroup", "ThesaurusArray")),
    SKOS_XL + "Label",
    OWL + "Ontology",
)
"""What has a label and may be in a scheme, but is no concept."""
_SAID_OF_OTHERS = (SKOS + "member", SKOS + "memberList", SKOS + "hasTopConcept", SKOS_XL + "literalForm")


class NoConceptsError(PortalError):
    pass


def read_skos(name: str, data: bytes, base: str | None = None, *, encoding: str | None = None) -> Scheme:
    """Read a file in the format that its name tells. Relative URIs are resolved against `base`."""
    return scheme_in(
        name, SkosGraph(read_statements(name, data, base, encoding=encoding, setting="encoding"))
    )


def scheme_in(name: str, graph: SkosGraph) -> Scheme:
    graph.fold_subproperties(_PROPERTIES)
    scheme = _scheme(graph)
    for subject in _concept_subjects(graph):
        if subject.startswith("_:"):
            label = _concept(graph, subject).details.get("prefLabel", {})
            scheme.warnings.append(f"A concept with no URI was left out: '{best_text(label)}'.")
            continue
        concept = scheme.concepts[subject] = _concept(graph, subject)
        if not indexable(subject) or not indexable(concept.key):
            raise PortalError(
                f"{name}: the URI or key of {subject[:80]}… is longer than {MAX_INDEXED_BYTES:,} bytes."
            )
    if not scheme.concepts and not graph.flag(scheme.uri, KGPORTAL + "archive"):
        raise NoConceptsError(f"{name}: the file has no skos:Concept with a URI.")
    _add_inverses(graph, scheme)
    _add_successors(graph, scheme)
    # First, so that a long list of other warnings does not push them out of the report.
    scheme.warnings[:0] = unread_flags(graph, scheme.concepts.values())
    return scheme


def _scheme(graph: SkosGraph) -> Scheme:
    """Of several schemes, the one that most concepts are in."""
    members = {
        subject: 0
        for subject, said in graph.subjects.items()
        if SKOS + "ConceptScheme" in said.get(RDF + "type", ()) and not subject.startswith("_:")
    }
    if not members:
        return Scheme()
    for said in graph.subjects.values():
        for uri in said.get(SKOS + "inScheme", ()):
            if uri in members:
                members[uri] += 1
    uri = min(members, key=lambda each: (-members[each], each))
    return Scheme(
        uri=uri,
        title=graph.first_text(uri, TITLES),
        description=graph.first_text(uri, DESCRIPTIONS),
        licence=next((value for each in LICENCES for value in graph.values(uri, each)), ""),
    )


def _concept_subjects(graph: SkosGraph) -> Iterator[str]:
    """Whatever is typed as a concept, and any other labelled term with a place in a scheme or hierarchy."""
    concepts, others = graph.with_subclasses([SKOS + "Concept"]), graph.with_subclasses(_OTHER_CLASSES)
    placed = _placed_by_others(graph)
    for subject in sorted(graph.subjects):
        said = graph.subjects[subject]
        types = said.get(RDF + "type", ())
        if not concepts.isdisjoint(types):
            yield subject
        elif others.isdisjoint(types) and said.keys().isdisjoint(_SAID_OF_OTHERS):
            has_label = not said.keys().isdisjoint(_LABEL_PROPERTIES)
            if has_label and (subject in placed or not said.keys().isdisjoint(_PLACES)):
                yield subject


def _placed_by_others(graph: SkosGraph) -> set[str]:
    """A parent on another site is left out: files often label the concepts of others that they link to."""
    placed: set[Any] = set()
    for subject, said in graph.subjects.items():
        placed.update(said.get(SKOS + "narrower", ()), said.get(SKOS + "hasTopConcept", ()))
        for parent in said.get(SKOS + "broader", ()):
            if isinstance(parent, str) and _host(parent) == _host(subject):
                placed.add(parent)
    return placed


def _host(uri: str) -> str:
    return uri.partition("//")[2].partition("/")[0]


def _concept(graph: SkosGraph, uri: str) -> ConceptData:
    details: dict[str, Any] = {}
    for predicate in graph.subjects[uri]:
        if name := _TEXTS.get(predicate):
            details[name] = graph.texts(uri, TEXTS[name], SKOS_XL + name)
        elif name := _LISTS.get(predicate):
            details[name] = graph.values(uri, predicate)
    if not details.get("prefLabel"):
        details["prefLabel"] = graph.texts(uri, RDFS + "label")
    concept = ConceptData(
        uri=uri,
        label=best_text(details["prefLabel"]) or stand_in_label(uri, details.get("notation", ())),
        deprecated=is_retired(graph, uri),
        details={name: value for name, value in details.items() if value},
        broader=graph.values(uri, SKOS + "broader"),
        added_in_portal=graph.flag(uri, KGPORTAL + "addedInPortal"),
    )
    if keys := graph.objects(uri, KGPORTAL + "key"):
        concept.key = keys[0][1]
        # A candidate has a label but no details; its export gives that label as an untagged one.
        if details["prefLabel"] == {"": [concept.label]}:
            del concept.details["prefLabel"]
    if graph.flag(uri, KGPORTAL + "removed"):
        concept.status = REMOVED
    else:
        concept.status = CANDIDATE if concept.key and graph.flag(uri, KGPORTAL + "candidate") else ACTIVE
    return concept


def _add_inverses(graph: SkosGraph, scheme: Scheme) -> None:
    """A file may state the hierarchy from either end, and skos:related from one end only."""
    for uri, concept in scheme.concepts.items():
        if children := graph.values(uri, SKOS + "narrower"):
            scheme.narrower[uri] = children
        for target in children:
            if (child := scheme.concepts.get(target)) is None:
                scheme.warnings.append(f"{uri} has the narrower concept {target}, which is not in the file.")
            elif uri not in child.broader:
                child.broader = sorted([*child.broader, uri])
        for target in concept.details.get("related", ()):
            other = scheme.concepts.get(target)
            if other and uri not in (related := other.details.get("related", [])):
                other.details["related"] = sorted([*related, uri])


def _add_successors(graph: SkosGraph, scheme: Scheme) -> None:
    """A file may state a replacement from either end, and of a concept that it no longer has."""
    found = defaultdict(set)
    for subject, said in graph.subjects.items():
        if LINKS["isReplacedBy"] in said:
            found[subject].update(graph.values(subject, LINKS["isReplacedBy"]))
        if DCT + "replaces" in said and subject in scheme.concepts:
            for old in graph.values(subject, DCT + "replaces"):
                found[old].add(subject)
    for old, uris in found.items():
        if uris and old in scheme.concepts:
            scheme.concepts[old].details["isReplacedBy"] = sorted(uris)
        elif uris:
            scheme.successors[old] = sorted(uris)
