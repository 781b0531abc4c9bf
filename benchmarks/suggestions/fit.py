"""Fits the ranker's general weights to all the sets, and writes them to vocabularies/similarity.

    python -m benchmarks.suggestions.fit SHARED --edam EDAM.tsv --openthesaurus openthesaurus.txt

docs/suggestions.md says where the files are from.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchmarks.suggestions.sets import Set, all_sets
from kgportal import EMBEDDING_MODELS
from vocabularies.similarity.encoder import Encoder
from vocabularies.similarity.fitting import Examples, examples_of, fit
from vocabularies.similarity.index import Index, Question
from vocabularies.similarity.ranker import Ranker, weights_path
from vocabularies.similarity.tuning import FEWEST_SYNONYMS, SYNONYMS, tune
from vocabularies.similarity.vectors import VectorStore

MOST_VALUES = 3500


def examples(labelled: Set, index: Index, meanings: VectorStore | None) -> Examples:
    if meanings:
        meanings.compute(meanings.missing(index.segments))
    cases = labelled.cases[:: 1 + len(labelled.cases) // MOST_VALUES]
    questions = [Question(case.value, case.aim) for case in cases]
    return examples_of(index, meanings, questions, [case.concepts for case in cases])


def general(sets: Iterable[Examples]) -> Ranker:
    return fit(list(sets), steps=800, pull=0.01)


def tuned(labelled: Set, index: Index, meanings: VectorStore | None) -> Index:
    """The index as a portal has it once the model has read the vocabularies."""
    catalogue = labelled.catalogue
    counts = Counter(catalogue.vocabulary_of[e.concept] for e in catalogue.entries if e.kind in SYNONYMS)
    if meanings:
        meanings.compute(meanings.missing(index.segments))
        index.tuned = {
            code: tune(index, meanings, code) for code in counts if counts[code] >= FEWEST_SYNONYMS
        }
    return index


def unseen(sets: dict[str, Set], meanings: VectorStore | None) -> dict[str, Index]:
    """Each set's index, with general weights that were fitted to the other sets only."""
    indexes = {name: each.catalogue.index() for name, each in sets.items()}
    found = {name: examples(sets[name], index, meanings) for name, index in indexes.items()}
    for name, index in indexes.items():
        index.general = general(each for other, each in found.items() if other != name)
        tuned(sets[name], index, meanings)
    return indexes


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder with data/ and answers/")
    parser.add_argument("--edam", type=Path, help="EDAM.tsv")
    parser.add_argument("--openthesaurus", type=Path, help="openthesaurus.txt")
    parser.add_argument("--model", default=EMBEDDING_MODELS, help="as in KGPORTAL_EMBEDDING_MODEL")
    parser.add_argument(
        "--vectors", type=Path, default=Path(".kgportal/embeddings"), help="where to keep them"
    )
    return parser


def main() -> None:
    options = parser_for(__doc__).parse_args()
    sets = all_sets(options.shared, options.edam, options.openthesaurus).values()
    for meanings in (VectorStore(Encoder(options.model, options.vectors, download=True)), None):
        ranker = general(examples(each, each.catalogue.index(), meanings) for each in sets)
        ranker.write(weights_path(meaning=meanings is not None))


if __name__ == "__main__":
    main()
