"""The statements of a SKOS file, for asking about one subject at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad

from kgportal.text import clean
from vocabularies.skos.data import OWL, RDF, RDFS, SKOS, SKOS_XL, best_text

ISO_THES = "http://purl.org/iso25964/skos-thes#"

_INVERSES = {SKOS + "broader": SKOS + "narrower", SKOS + "narrower": SKOS + "broader"}
_ISO_SUBPROPERTIES = {
    SKOS + name: [f"{ISO_THES}{name}{kind}" for kind in ("Generic", "Partitive", "Instantial")]
    for name in ("broader", "narrower")
}


class SkosGraph:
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
        return bool(self.objects(subject, predicate)) and any(
            value.lower() in ("true", "1") for value in self.values(subject, predicate)
        )

    def with_subclasses(self, classes: Iterable[str]) -> set[str]:
        below = self._subjects_by_object(RDFS + "subClassOf")
        waiting = list(found := set(classes))
        for each in waiting:
            waiting += below.get(each, set()) - found
            found |= below.get(each, set())
        return found

    def fold_subproperties(self, known: Collection[str]) -> None:
        """Repeat what is said with a subproperty under the nearest of the `known` properties above it.

        Only the nearest, since SKOS itself declares `broadMatch` a subproperty of `broader`.
        """
        meanings = self._meanings(known)
        for said in self.subjects.values():
            for predicate in meanings.keys() & said.keys():
                for meaning in meanings[predicate]:
                    said.setdefault(meaning, []).extend(said[predicate])

    def _meanings(self, known: Collection[str]) -> dict[str, set[str]]:
        below = self._subjects_by_object(RDFS + "subPropertyOf")
        same = self._both_ways(OWL + "equivalentProperty")
        opposite = self._both_ways(OWL + "inverseOf")
        meanings: dict[str, set[str]] = defaultdict(set)
        waiting = [(each, each) for each in known]
        for predicate, meaning in waiting:
            others = (
                *_ISO_SUBPROPERTIES.get(predicate, ()),
                *below.get(predicate, ()),
                *same.get(predicate, ()),
            )
            further = [(other, meaning) for other in others]
            if meaning in _INVERSES:
                further += [(other, _INVERSES[meaning]) for other in opposite.get(predicate, ())]
            for other, its_meaning in further:
                if other not in known and its_meaning not in meanings[other]:
                    meanings[other].add(its_meaning)
                    waiting.append((other, its_meaning))
        return meanings

    def _subjects_by_object(self, predicate: str) -> dict[str, set[str]]:
        found = defaultdict(set)
        for subject, said in self.subjects.items():
            for term in said.get(predicate, ()):
                if isinstance(term, str):
                    found[term].add(subject)
        return found

    def _both_ways(self, predicate: str) -> Mapping[str, set[str]]:
        found = self._subjects_by_object(predicate)
        for term, subjects in [(term, list(subjects)) for term, subjects in found.items()]:
            for subject in subjects:
                found[subject].add(term)
        return found
