"""From RDF statements to a scheme and its concepts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad

from kgportal.errors import PortalError
from kgportal.formats.rdf.parser import read_statements
from kgportal.text import clean
from vocabularies.skos.data import (
    ACTIVE,
    CANDIDATE,
    DCT,
    KGPORTAL,
    LABELS,
    LINKS,
    MAX_INDEXED_BYTES,
    NOTES,
    OWL,
    RDF,
    RDFS,
    REMOVED,
    SKOS,
    SKOS_XL,
    ConceptData,
    Scheme,
    best_text,
    code_of,
    indexable,
)

_DC = "http://purl.org/dc/elements/1.1/"
_TITLES = (DCT + "title", _DC + "title", SKOS + "prefLabel", RDFS + "label")
_DESCRIPTIONS = (DCT + "description", _DC + "description", SKOS + "definition", RDFS + "comment")
_LICENCES = (DCT + "license", "http://creativecommons.org/ns#license", DCT + "rights", _DC + "rights")
_PLACES = tuple(SKOS + name for name in ("inScheme", "topConceptOf", "broader", "narrower"))
_TEXTS = {SKOS + name: name for name in (*LABELS, *NOTES)} | {SKOS_XL + name: name for name in LABELS}
_LINK_NAMES = {predicate: name for name, predicate in LINKS.items()}


class NoConceptsError(PortalError):
    pass


def read_skos(name: str, data: bytes, base: str | None = None, *, encoding: str | None = None) -> Scheme:
    """Read a file in the format that its name tells. Relative URIs are resolved against `base`."""
    graph = _Graph(read_statements(name, data, base, encoding=encoding, setting="encoding"))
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
    return scheme


class _Graph:
    """Objects by subject and predicate. A resource is a string; a literal is a language and a text."""

    def __init__(self, quads: Iterable[Quad]) -> None:
        self.subjects: dict[str, dict[str, list[Any]]] = defaultdict(dict)
        predicates: dict[NamedNode, str] = {}
        for subject, predicate, term, _ in quads:
            value: str | tuple[str, str]
            if isinstance(term, Literal):
                # No database stores NUL.
                value = (term.language or "", clean(term.value.replace("\0", "")))
                if not value[1]:
                    continue
            else:
                value = term.value if isinstance(term, NamedNode) else str(term)
            iri = predicates.get(predicate) or predicates.setdefault(predicate, predicate.value)
            about = subject.value if isinstance(subject, NamedNode) else str(subject)
            self.subjects[about].setdefault(iri, []).append(value)

    def objects(self, subject: str, predicate: str) -> list[Any]:
        return self.subjects.get(subject, {}).get(predicate, [])

    def values(self, subject: str, predicate: str) -> list[str]:
        """URIs and texts alike, since files often give a link as a literal."""
        found = {item if isinstance(item, str) else item[1] for item in self.objects(subject, predicate)}
        return sorted(value for value in found if not value.startswith("_:"))

    def texts(self, subject: str, *predicates: str) -> dict[str, list[str]]:
        """By language. A SKOS-XL label, or a note given as a resource, stands for its text."""
        found: dict[str, set[str]] = defaultdict(set)
        for predicate in predicates:
            for item in self.objects(subject, predicate):
                for language, text in self._literals(item) if isinstance(item, str) else [item]:
                    found[language].add(text)
        return {language: sorted(found[language]) for language in sorted(found)}

    def _literals(self, resource: str) -> list[tuple[str, str]]:
        items = self.objects(resource, SKOS_XL + "literalForm") or self.objects(resource, RDF + "value")
        return [item for item in items if not isinstance(item, str)]

    def first_text(self, subject: str, predicates: Iterable[str]) -> str:
        return next(filter(None, (best_text(self.texts(subject, each)) for each in predicates)), "")

    def flag(self, subject: str, predicate: str) -> bool:
        return any(item[1].lower() in ("true", "1") for item in self.objects(subject, predicate))


def _scheme(graph: _Graph) -> Scheme:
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
        title=graph.first_text(uri, _TITLES),
        description=graph.first_text(uri, _DESCRIPTIONS),
        licence=next((value for each in _LICENCES for value in graph.values(uri, each)), ""),
    )


def _concept_subjects(graph: _Graph) -> Iterator[str]:
    """Whatever is typed as a concept, and whatever has no type but a label and a place in a scheme."""
    classes = {SKOS + "Concept"}
    parents = {
        s: said[RDFS + "subClassOf"] for s, said in graph.subjects.items() if RDFS + "subClassOf" in said
    }
    while subclasses := {s for s in parents if s not in classes and not classes.isdisjoint(parents[s])}:
        classes |= subclasses
    for subject in sorted(graph.subjects):
        said = graph.subjects[subject]
        if types := said.get(RDF + "type"):
            if not classes.isdisjoint(types):
                yield subject
        elif (SKOS + "prefLabel" in said or SKOS_XL + "prefLabel" in said) and any(
            p in said for p in _PLACES
        ):
            yield subject


def _concept(graph: _Graph, uri: str) -> ConceptData:
    details: dict[str, Any] = {}
    for predicate in graph.subjects[uri]:
        if name := _TEXTS.get(predicate):
            details[name] = graph.texts(uri, SKOS + name, SKOS_XL + name)
        elif name := _LINK_NAMES.get(predicate):
            details[name] = graph.values(uri, predicate)
        elif predicate == SKOS + "notation":
            details["notation"] = graph.values(uri, predicate)
    if not details.get("prefLabel"):
        details["prefLabel"] = graph.texts(uri, RDFS + "label")
    concept = ConceptData(
        uri=uri,
        label=best_text(details["prefLabel"]) or code_of(uri),
        deprecated=graph.flag(uri, OWL + "deprecated"),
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


def _add_inverses(graph: _Graph, scheme: Scheme) -> None:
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


def _add_successors(graph: _Graph, scheme: Scheme) -> None:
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
