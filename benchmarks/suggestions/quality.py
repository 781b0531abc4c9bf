"""How often the right concept comes first, and among the first five.

    python -m benchmarks.suggestions.quality DATA [--model NAME_OR_FOLDER]... [--pairs CSV]... [--tuning]

DATA holds `vocabularies/` and `gold/`. The model-labelled values in labels.csv come from the CLARIN Resource
Families (CLARIN ERIC and contributors) and the Programming Historian's lessons, both CC BY 4.0.
"""

import argparse
import csv
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.suggestions import baselines
from kgportal.text import key_of
from vocabularies.similarity.encoder import Encoder
from vocabularies.similarity.entries import LIKELY, POSSIBLE, STRONG, ConceptText, Hit, TextKind, entries_of
from vocabularies.similarity.incremental_index import IncrementalIndex
from vocabularies.similarity.index import ANYWHERE, Index, Preference
from vocabularies.similarity.variants import variant_key
from vocabularies.similarity.vectors import VectorStore
from vocabularies.skos.data import code_of
from vocabularies.skos.reader import read_skos

AIMS = {"activity": Preference(["tadirah2"]), "language": Preference(["iso-639-3"]), "keyword": ANYWHERE}
BASELINE_MODEL = "Xenova/all-MiniLM-L6-v2"


class Case(NamedTuple):
    value: str
    aim: Preference
    # Any of these is right. None means that the vocabularies have nothing for the value.
    concepts: set[int]


Ranker = Callable[[Case], list[Hit]]


class Catalogue:
    def __init__(self, data: Path) -> None:
        self.entries: list[ConceptText] = []
        self.vocabulary_of: list[str] = []
        self.ids: dict[str, int] = {}
        for path in sorted((data / "vocabularies").glob("*.ttl")):
            for uri, concept in sorted(read_skos(path.name, path.read_bytes()).concepts.items()):
                self.ids[uri] = self.ids[f"{path.stem}:{code_of(uri)}"] = id_ = len(self.vocabulary_of)
                self.vocabulary_of.append(path.stem)
                self.entries += entries_of(id_, uri, concept.label, "", concept.details)

    def index(self, entries: Iterable[ConceptText], remembered: Iterable[ConceptText] = ()) -> Index:
        groups = list(entries), list(remembered)
        return Index(
            {
                code: [
                    IncrementalIndex.of([e for e in group if self.vocabulary_of[e.concept] == code])
                    for group in groups
                ]
                for code in sorted(set(self.vocabulary_of))
            }
        )


def for_tuning(value: str) -> bool:
    """Variants of one value fall on the same side."""
    return sha256(variant_key(value).encode()).digest()[0] < 128


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(dropwhile(lambda line: line.startswith("#"), file)))


def labelled(catalogue: Catalogue) -> list[Case]:
    return [
        Case(row["value"], AIMS[row["property"]], {catalogue.ids[c] for c in row["concepts"].split()})
        for row in rows_of(Path(__file__).with_name("labels.csv"))
    ]


def paired(catalogue: Catalogue, path: Path) -> list[Case]:
    """The values that people mapped to concepts of the catalogue, unless one of those has it as a label."""
    labels = {
        (entry.concept, entry.text.casefold())
        for entry in catalogue.entries
        if entry.kind not in (TextKind.CODE, TextKind.CLOSE_MATCH, TextKind.DEFINITION)
    }
    concepts_of = defaultdict(set)
    for row in rows_of(path):
        if row["concept_uri"] in catalogue.ids:
            concepts_of[row["value"]].add(catalogue.ids[row["concept_uri"]])
        else:
            print(f"{path.name}: left out, as no vocabulary has it: {row['concept_uri']}", file=sys.stderr)
    return [
        Case(value, ANYWHERE, concepts)
        for value, concepts in concepts_of.items()
        if not any((id_, value.casefold()) in labels for id_ in concepts)
    ]


def ours(index: Index, meanings: VectorStore | None = None) -> Ranker:
    if meanings:
        meanings.compute(meanings.missing(index.segments))
    return lambda case: index.search_many([(case.value, case.aim)], meanings=meanings)[0]


def baseline_rankers(catalogue: Catalogue, meanings: VectorStore | None) -> Iterator[tuple[str, Ranker]]:
    # The values are English, and labels in other languages only lower the baselines' figures.
    entries = [e for e in catalogue.entries if e.kind in (TextKind.LABEL, TextKind.SYNONYM, TextKind.HIDDEN)]
    texts = [entry.text for entry in entries]
    vocabularies = np.array([catalogue.vocabulary_of[entry.concept] for entry in entries])

    def ranker(scorer: baselines.Scorer) -> Ranker:
        def rank(case: Case) -> list[Hit]:
            scores = scorer(case.value)
            if case.aim.vocabularies:
                scores = scores * np.where(
                    np.isin(vocabularies, case.aim.vocabularies), 1, case.aim.elsewhere
                )
            hits: dict[int, Hit] = {}
            for row in np.argsort(-scores, kind="stable")[:50]:
                hits.setdefault(entries[row].concept, Hit(entries[row].concept, scores[row], texts[row]))
            return list(hits.values())[:5]

        return rank

    yield "RapidFuzz `WRatio`", ranker(baselines.wratio(texts))
    yield "Trigram TF-IDF", ranker(trigrams := baselines.trigrams(texts))
    if meanings:
        yield "all-MiniLM-L6-v2", ranker(embedded := baselines.embeddings(texts, meanings))
        yield "The last two summed", ranker(baselines.summed(trigrams, embedded))


def accuracy(ranker: Ranker, cases: list[Case]) -> str:
    right = [[hit.concept in case.concepts for hit in ranker(case)] for case in cases]
    return " / ".join(f"{np.mean([any(marks[:depth]) for marks in right]):.0%}" for depth in (1, 5))


def print_bands(name: str, ranker: Ranker, cases: list[Case]) -> None:
    """What a best score tells, among values with and without a right concept."""
    firsts = [(case, (ranker(case) or [Hit(-1, 0, "")])[0]) for case in cases]
    print(f"\n| Best score, {name} | Values | First is right | No concept fits |\n|---|---|---|---|")
    for low, high in ((STRONG, 2), (LIKELY, STRONG), (POSSIBLE, LIKELY), (0, POSSIBLE)):
        band = [(case, hit) for case, hit in firsts if low <= hit.score < high]
        right, unfit = sum(h.concept in c.concepts for c, h in band), sum(not c.concepts for c, _ in band)
        print(f"| From {low} | {len(band)} | {right} | {unfit} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append", default=[], help="also score with this embedding model")
    parser.add_argument(
        "--vectors", type=Path, default=Path(".kgportal/embeddings"), help="where to keep them"
    )
    parser.add_argument(
        "--pairs", type=Path, action="append", default=[], help="also score a CSV of value,concept_uri"
    )
    parser.add_argument("--tuning", action="store_true", help="score only the half that may be tuned on")
    options = parser.parse_args()

    catalogue = Catalogue(options.data)
    cases = labelled(catalogue)
    tuning = [case for case in cases if for_tuning(case.value)]
    scored = tuning if options.tuning else [case for case in cases if not for_tuning(case.value)]
    fitting = [case for case in scored if case.concepts]
    sets = {"With the property": fitting, "Without": [case._replace(aim=ANYWHERE) for case in fitting]}
    if not options.tuning:
        sets["Tuning half"] = [case._replace(aim=ANYWHERE) for case in tuning if case.concepts]
        sets["Gold"] = paired(catalogue, options.data / "gold/tadirah-v1-to-v2.csv")
        sets |= {path.stem: paired(catalogue, path) for path in options.pairs}

    names = [BASELINE_MODEL, *options.model] if options.model else []
    models = {name: VectorStore(Encoder(name, download=True), options.vectors) for name in names}
    index = catalogue.index(catalogue.entries)
    unlinked = catalogue.index(e for e in catalogue.entries if e.kind is not TextKind.CLOSE_MATCH)
    rankers = dict(baseline_rankers(catalogue, models.get(BASELINE_MODEL)))
    for name, meanings in {"default": None, **{Path(m).name: models[m] for m in options.model}}.items():
        rankers[f"kgportal, {name}"] = ours(index, meanings)
        rankers[f"kgportal, {name}, no close matches"] = ours(unlinked, meanings)

    print("| | " + " | ".join(f"{name} ({len(cases)})" for name, cases in sets.items()) + " |")
    print("|---" * (len(sets) + 1) + "|")
    for name, ranker in rankers.items():
        print(f"| {name} | " + " | ".join(accuracy(ranker, cases) for cases in sets.values()) + " |")
    if not options.tuning:
        decided = [
            ConceptText(id_, key_of(case.value), TextKind.REMEMBERED)
            for case in tuning
            for id_ in case.concepts
        ]
        taught = ours(catalogue.index(catalogue.entries, decided))
        figures = " | ".join(accuracy(taught, cases) for cases in list(sets.values())[:2])
        print(f"| kgportal, default, once the tuning half is decided | {figures} |{' |' * (len(sets) - 2)}")
    for name, ranker in rankers.items():
        if name.startswith("kgportal") and not name.endswith("matches"):
            print_bands(name, ranker, scored)


if __name__ == "__main__":
    main()
