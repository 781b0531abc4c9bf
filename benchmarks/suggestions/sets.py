"""Values with known answers, and the vocabularies that they are asked of."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

from kgportal.text import key_of
from vocabularies.similarity.entries import ConceptText, TextKind, entries_of
from vocabularies.similarity.incremental_index import IncrementalIndex
from vocabularies.similarity.index import ANYWHERE, Index, Preference
from vocabularies.similarity.variants import variant_key
from vocabularies.skos.data import code_of
from vocabularies.skos.reader import read_skos

AIMS = {"activity": Preference(["tadirah2"]), "language": Preference(["iso-639-3"]), "keyword": ANYWHERE}
_NAMES = (TextKind.LABEL, TextKind.SYNONYM, TextKind.HIDDEN, TextKind.TRANSLATION)


class Case(NamedTuple):
    value: str
    aim: Preference
    # Any of these is right. None means that the vocabularies have nothing for the value.
    concepts: set[int]


@dataclass
class Catalogue:
    entries: list[ConceptText] = field(default_factory=list)
    vocabulary_of: list[str] = field(default_factory=list)
    ids: dict[str, int] = field(default_factory=dict)
    broader: dict[int, Iterable[str]] = field(default_factory=dict)

    def add(self, vocabulary: str, uri: str, label: str, details: Any, broader: Iterable[str]) -> None:
        self.ids[uri] = self.ids[f"{vocabulary}:{code_of(uri)}"] = id_ = len(self.vocabulary_of)
        self.vocabulary_of.append(vocabulary)
        self.broader[id_] = broader
        self.entries += entries_of(id_, uri, label, "", details)

    def index(self, remembered: Iterable[ConceptText] = (), without: TextKind | None = None) -> Index:
        groups = [entry for entry in self.entries if entry.kind is not without], list(remembered)
        return Index(
            {
                code: [
                    IncrementalIndex.of([e for e in group if self.vocabulary_of[e.concept] == code])
                    for group in groups
                ]
                for code in sorted(set(self.vocabulary_of))
            },
            {id_: [self.ids[uri] for uri in uris if uri in self.ids] for id_, uris in self.broader.items()},
        )

    def unmatched(self, answers: dict[str, set[int]]) -> list[Case]:
        """The values that are no label of any concept: the others never come up for review."""
        labels = {key_of(entry.text) for entry in self.entries if entry.kind in _NAMES}
        return [Case(value, ANYWHERE, ids) for value, ids in answers.items() if key_of(value) not in labels]


class Set(NamedTuple):
    catalogue: Catalogue
    cases: list[Case]


class Term(NamedTuple):
    """A concept of a thesaurus, before some of it is held out."""

    uri: str
    label: str
    synonyms: list[str]
    broader: list[str]
    definition: str = ""


def rows_of(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(dropwhile(lambda line: line.startswith("#"), file), delimiter=delimiter))


def _share(text: str) -> float:
    return sha256(text.encode()).digest()[0] / 256


def for_tuning(value: str) -> bool:
    """Variants of one value fall on the same side."""
    return _share(variant_key(value)) < 0.5


def all_sets(shared: Path, edam: Path | None = None, openthesaurus: Path | None = None) -> dict[str, Set]:
    catalogue = humanities(shared / "data")
    sets = {
        "economics": answered(shared / "answers/economics"),
        "diseases": held_out(_obo(shared / "data/disease-ontology/DO_cancer_slim.obo"), "en"),
        "humanities": Set(catalogue, labelled(catalogue)),
    }
    if edam:
        sets["EDAM"] = held_out(_edam(edam), "en")
    if openthesaurus:
        sets["German"] = held_out(_openthesaurus(openthesaurus), "de")
    return sets


def humanities(data: Path) -> Catalogue:
    catalogue = Catalogue()
    for path in sorted((data / "vocabularies").glob("*.ttl")):
        for uri, concept in sorted(read_skos(path.name, path.read_bytes()).concepts.items()):
            catalogue.add(path.stem, uri, concept.label, concept.details, concept.broader)
    return catalogue


def labelled(catalogue: Catalogue) -> list[Case]:
    return [
        Case(row["value"], AIMS[row["property"]], {catalogue.ids[c] for c in row["concepts"].split()})
        for row in rows_of(Path(__file__).with_name("labels.csv"))
    ]


def paired(catalogue: Catalogue, path: Path) -> list[Case]:
    """The values that a CSV maps to concepts of the catalogue, unless one of those has it as a label."""
    labels = {(entry.concept, entry.text.casefold()) for entry in catalogue.entries if entry.kind in _NAMES}
    concepts_of = defaultdict(set)
    for row in rows_of(path):
        if row["concept_uri"] in catalogue.ids:
            concepts_of[row["value"]].add(catalogue.ids[row["concept_uri"]])
    return [
        Case(value, ANYWHERE, concepts)
        for value, concepts in concepts_of.items()
        if not any((id_, value.casefold()) in labels for id_ in concepts)
    ]


def answered(folder: Path) -> Set:
    """A project with `subjects.csv`, and the answers in `truth.csv`."""
    catalogue = Catalogue()
    for row in rows_of(folder / "subjects.csv"):
        uri, label, synonyms, broader = row.values()
        catalogue.add("subjects", uri, label, {"altLabel": {"en": _listed(synonyms)}}, _listed(broader))
    rows = rows_of(folder / "truth.csv")
    answers = {row["value"]: {catalogue.ids[uri] for uri in _listed(row["concept"])} for row in rows}
    return Set(catalogue, catalogue.unmatched(answers))


def held_out(terms: Iterable[Term], language: str) -> Set:
    """Half of the synonyms, and a tenth of the concepts, are taken out by a hash and asked as values."""
    catalogue, answers = Catalogue(), defaultdict[str, set[int]](set)
    for uri, label, synonyms, broader, definition in terms:
        if _share(uri) < 0.1:
            answers.setdefault(label, set())
            continue
        details = {"altLabel": {language: [each for each in synonyms if _share(each) >= 0.5]}}
        details |= {"definition": {language: [definition]}} if definition else {}
        catalogue.add("terms", uri, label, details, broader)
        for synonym in synonyms:
            if _share(synonym) < 0.5:
                answers[synonym].add(catalogue.ids[uri])
    return Set(catalogue, catalogue.unmatched(answers))


def _listed(cell: str) -> list[str]:
    return [each for each in cell.split("|") if each]


def _obo(path: Path) -> Iterator[Term]:
    for stanza in path.read_text().split("[Term]")[1:]:
        uri, label, synonyms, broader, definition = (
            re.findall(f"^{pattern}", stanza, re.MULTILINE)
            for pattern in (r"id: (\S+)", "name: (.+)", 'synonym: "(.+?)"', r"is_a: (\S+)", 'def: "(.+?)"')
        )
        if "is_obsolete: true" not in stanza:
            yield Term(uri[0], label[0], synonyms, broader, "".join(definition))


def _edam(path: Path) -> Iterator[Term]:
    for row in rows_of(path, "\t"):
        if row["Obsolete"].lower() != "true":
            synonyms, broader = _listed(row["Synonyms"]), _listed(row["Parents"])
            yield Term(row["Class ID"], row["Preferred Label"], synonyms, broader, row["Definitions"])


def _openthesaurus(path: Path) -> Iterator[Term]:
    """Its small groups of long nouns in plain or technical use, which are most like a thesaurus's terms."""
    for number, line in enumerate(path.read_text().splitlines()):
        terms = [term.removesuffix(" (fachspr.)") for term in line.split(";")]
        nouns = [t for t in terms if re.fullmatch(r"([a-zäöü]+e[rs]? )?[A-ZÄÖÜ][\w-]+", t)]
        if 2 <= len(nouns) == len(terms) <= 6 and len("".join(nouns)) >= 11 * len(nouns):
            yield Term(f"urn:synset:{number}", nouns[0], nouns[1:], [])
