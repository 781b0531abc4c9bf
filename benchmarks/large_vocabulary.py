"""Time the import, search, editing and export of a large generated vocabulary.

    python -m benchmarks.large_vocabulary [CONCEPTS]

It works in a home folder of its own. With DATABASE_URL set, that database must be empty.
"""

import random
import sys
from functools import partial

from django.test import Client

from benchmarks.in_process import get, measure, signed_in

SYLLABLES = [a + b for a in "bcdfghklmnprstvz" for b in "aeiou"]


def generate(size: int) -> tuple[list[str], bytes]:
    """Each concept has two preferred labels, a synonym, a definition and a parent."""
    chance = random.Random(0)
    words = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(20_000)]

    def phrase(length: int = 0) -> str:
        return " ".join(chance.choices(words, k=length or chance.randint(1, 3)))

    labels = [phrase() for _ in range(size)]
    lines = ["@prefix : <http://www.w3.org/2004/02/skos/core#> . @prefix v: <https://example.org/large/> ."]
    for number, label in enumerate(labels):
        parent = f"; :broader v:c{number // 10}" if number >= 10 else ""
        lines.append(
            f'v:c{number} a :Concept ; :prefLabel "{label}"@en, "{phrase()}"@de ; '
            f':altLabel "{phrase()}"@en ; :definition "{phrase(12)}"@en {parent} .'
        )
    return labels, "\n".join(lines).encode()


def run(client: Client, size: int) -> None:
    from vocabularies.actions import save_vocabulary
    from vocabularies.concept_states import put_state, state_of, with_label
    from vocabularies.exports import export_skos
    from vocabularies.imports import import_skos
    from vocabularies.matching import match
    from vocabularies.search import search

    labels, data = generate(size)
    vocabulary = save_vocabulary("large")
    version = partial(import_skos, vocabulary, "large.ttl")
    measure(f"Import {size:,} concepts", partial(version, data))
    assert vocabulary.concepts.count() == size
    measure("The same file again", partial(version, data))
    measure("A version with small changes", partial(version, data.replace(b'"ba', b'"Ba')))
    measure("Match 5,000 values", partial(match, labels[:5000], [vocabulary.pk], "en"))
    for length in (1, 2, 3, 6, 12):
        measure(
            f"Search, {length} letters typed", *(partial(search, label[:length]) for label in labels[:40])
        )
    concept = vocabulary.concepts.get(uri__endswith="/c1234")
    pages = {
        "Page: all vocabularies": "/vocabularies/",
        "Page: the tree": vocabulary.get_absolute_url(),
        "Page: a concept": concept.get_absolute_url(),
        "The picker's choices": "/concepts/options/?q=bab",
    }
    for title, address in pages.items():
        measure(title, *[partial(get, client, address)] * 20)
    edits = [(each.uri, with_label(state_of(each), "Edited")) for each in vocabulary.concepts.all()[:40]]
    measure("Edit a concept", *(partial(put_state, *edit) for edit in edits))
    measure("Export as Turtle", partial(export_skos, vocabulary, "turtle"))


if __name__ == "__main__":
    with signed_in() as client:
        run(client, int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
