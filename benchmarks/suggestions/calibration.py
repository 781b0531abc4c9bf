"""How well confidence holds on sets that neither the ranker nor its starting weights were fitted to.

    python -m benchmarks.suggestions.calibration SHARED --edam EDAM.tsv --openthesaurus openthesaurus.txt

With --write, it then fits the starting weights to all the sets, and writes them to mappings/suggestions.
"""

import json
import os

import django

from benchmarks.harness import scratch_folder
from benchmarks.suggestions.fit import MOST_VALUES, parser_for, unseen
from benchmarks.suggestions.sets import Set, all_sets
from vocabularies.similarity.encoder import Encoder
from vocabularies.similarity.entries import Hit
from vocabularies.similarity.index import Question
from vocabularies.similarity.vectors import VectorStore

Ranked = dict[str, list[tuple[str, list[Hit], set[int]]]]
"""By set: each value, its hits, and the right concepts."""
COLUMNS = ("Set (values)", "Decided", "At 0.9 or more", "Right", "Widest gap, by band", "By tenth")


def ranked(sets: dict[str, Set], meanings: VectorStore | None) -> Ranked:
    found = {}
    for name, index in unseen(sets, meanings).items():
        cases = sets[name].cases[:: 1 + len(sets[name].cases) // MOST_VALUES]
        hits = index.search_many([Question(case.value, case.aim) for case in cases], 5, meanings)
        found[name] = [(case.value, each, case.concepts) for case, each in zip(cases, hits, strict=True)]
    return found


def report(kinds: dict[str, Ranked], draws: int, write: bool) -> None:
    from benchmarks.suggestions.simulation import Example, rows, starting_weights
    from mappings.suggestions.confidence import STARTING_WEIGHTS

    fitted = {}
    for kind, found in kinds.items():
        sets = {name: [Example.of(*each) for each in cases] for name, cases in found.items()}
        print(f"\nBy {kind}:\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
        for name, examples in sets.items():
            start = starting_weights({other: each for other, each in sets.items() if other != name})
            for row in rows(name, examples, start, draws):
                print(f"| {' | '.join(row)} |", flush=True)
        fitted[kind] = starting_weights(sets)
    if write:
        STARTING_WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--draws", type=int, default=30, help="of the values that are decided at random")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    sets = all_sets(options.shared, options.edam, options.openthesaurus)
    meanings = VectorStore(Encoder(options.model, options.vectors, download=True))
    with scratch_folder() as home:
        os.environ.update(KGPORTAL_HOME=str(home), DJANGO_SETTINGS_MODULE="kgportal.settings")
        django.setup()
        report(
            {"meaning": ranked(sets, meanings), "spelling": ranked(sets, None)}, options.draws, options.write
        )


if __name__ == "__main__":
    main()
