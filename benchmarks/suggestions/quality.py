"""How often the right concept comes first, and among the first five.

    python -m benchmarks.suggestions.quality SHARED [--edam FILE] [--openthesaurus FILE] [--pairs CSV]...

The model-labelled values in labels.csv come from the CLARIN Resource Families (CLARIN ERIC and contributors)
and the Programming Historian's lessons, both CC BY 4.0.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.suggestions import baselines
from benchmarks.suggestions.fit import examples, general, parser_for, tuned, unseen
from benchmarks.suggestions.sets import Case, Catalogue, Set, all_sets, for_tuning, paired
from vocabularies.similarity.encoder import Encoder
from vocabularies.similarity.entries import TextKind
from vocabularies.similarity.index import ANYWHERE, Index
from vocabularies.similarity.vectors import VectorStore


def figures(ranked: Sequence[Sequence[int]], cases: list[Case]) -> str:
    pairs = list(zip(ranked, cases, strict=True))
    shares = (np.mean([not case.concepts.isdisjoint(ids[:depth]) for ids, case in pairs]) for depth in (1, 5))
    return " / ".join(f"{share:.0%}" for share in shares)


def ours(index: Index, meanings: VectorStore | None, cases: list[Case]) -> str:
    found = index.search_many([(case.value, case.aim) for case in cases], meanings=meanings)
    return figures([[hit.concept for hit in hits] for hits in found], cases)


def baseline(catalogue: Catalogue, meanings: VectorStore | None, cases: list[Case]) -> str:
    """By each concept's nearest label. Those in other languages would only lower the figures."""
    entries = [e for e in catalogue.entries if e.kind in (TextKind.LABEL, TextKind.SYNONYM, TextKind.HIDDEN)]
    texts = [entry.text for entry in entries]
    scorer = baselines.embeddings(texts, meanings) if meanings else baselines.trigrams(texts)
    vocabularies = [catalogue.vocabulary_of[entry.concept] for entry in entries]
    aims = {id(case.aim): case.aim for case in cases}
    factors = {key: np.array(list(map(aim.factor, vocabularies))) for key, aim in aims.items()}
    nearest = (np.argsort(-scorer(case.value) * factors[id(case.aim)], kind="stable")[:50] for case in cases)
    return figures([list(dict.fromkeys(entries[row].concept for row in rows)) for rows in nearest], cases)


def show(name: str, cells: Sequence[object]) -> None:
    print("| " + " | ".join(map(str, [name, *cells])) + " |", flush=True)


def heading(columns: dict[str, list[Case]]) -> None:
    print()
    show("", [f"{name} ({len(cases):,})" for name, cases in columns.items()])
    print("|---" * (len(columns) + 1) + "|")


def of_thesauri(sets: dict[str, Set], meanings: VectorStore) -> None:
    cases = {name: [case for case in each.cases if case.concepts] for name, each in sets.items()}
    heading(cases)
    indexes = {name: tuned(each, each.catalogue.index(), meanings) for name, each in sets.items()}
    show("**kgportal**", [ours(indexes[name], meanings, cases[name]) for name in sets])
    show("kgportal, model off", [ours(indexes[name], None, cases[name]) for name in sets])
    for index in indexes.values():
        index.tuned = {}
    show("kgportal, not tuned", [ours(indexes[name], meanings, cases[name]) for name in sets])
    show("Trigram TF-IDF", [baseline(sets[name].catalogue, None, cases[name]) for name in sets])
    show("The models alone", [baseline(sets[name].catalogue, meanings, cases[name]) for name in sets])
    indexes = unseen(sets, meanings)
    show("kgportal, fitted without the set", [ours(indexes[name], meanings, cases[name]) for name in sets])
    for index in indexes.values():
        index.tuned = {}
    show("The same, not tuned", [ours(indexes[name], meanings, cases[name]) for name in sets])


def of_humanities(sets: dict[str, Set], meanings: VectorStore, pairs: list[Path]) -> None:
    """The held-out half of the model-labelled values is ranked by weights that were fitted without it."""
    catalogue, cases = sets["humanities"]
    held = [case for case in cases if case.concepts and not for_tuning(case.value)]
    columns = {"Held out": [case._replace(aim=ANYWHERE) for case in held], "With the property": held}
    fitted_to = set(columns)
    columns |= {path.stem: paired(catalogue, path) for path in pairs}
    heading(columns)
    seen = sets | {"humanities": Set(catalogue, [case for case in cases if for_tuning(case.value)])}
    index, unlinked = catalogue.index(), catalogue.index(without=TextKind.CLOSE_MATCH)
    for name, model in {"**kgportal**": meanings, "kgportal, model off": None}.items():
        refitted = general(examples(each, each.catalogue.index(), model) for each in seen.values())
        for title, asked in {name: index, "The same, without close matches": unlinked}.items():
            cells = []
            for column, each in columns.items():
                asked.general = refitted if column in fitted_to else None
                cells.append(ours(asked, model, each))
            show(title, cells)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--pairs", type=Path, action="append", default=[], help="a CSV of value,concept_uri")
    options = parser.parse_args()
    sets = all_sets(options.shared, options.edam, options.openthesaurus)
    meanings = VectorStore(Encoder(options.model, options.vectors, download=True))
    of_humanities(sets, meanings, [options.shared / "data/gold/tadirah-v1-to-v2.csv", *options.pairs])
    of_thesauri(sets, meanings)


if __name__ == "__main__":
    main()
