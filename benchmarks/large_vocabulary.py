"""Time the import, search, editing and export of a large generated vocabulary.

    python -m benchmarks.large_vocabulary [CONCEPTS]

It works in a home folder of its own. With DATABASE_URL set, that database must be empty.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import django
from django.core.management import call_command
from django.test import Client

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


def timed(title: str, *actions: Callable[[], object]) -> None:
    times = []
    for action in actions:
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    spread = f" (median; 95% under {statistics.quantiles(times, n=20)[-1]:,.0f} ms)" if len(times) > 1 else ""
    print(f"{title:<32}{statistics.median(times):>8,.0f} ms{spread}")


def run(size: int) -> None:
    from kgportal.models import User
    from vocabularies.editing import put_state, state_of, with_label
    from vocabularies.exporting import export_skos
    from vocabularies.importing import import_skos
    from vocabularies.managing import save_vocabulary
    from vocabularies.matching import match
    from vocabularies.search import search

    labels, data = generate(size)
    vocabulary = save_vocabulary("large")
    version = partial(import_skos, vocabulary, "large.ttl")
    timed(f"Import {size:,} concepts", partial(version, data))
    assert vocabulary.concepts.count() == size
    timed("The same file again", partial(version, data))
    timed("A version with small changes", partial(version, data.replace(b'"ba', b'"Ba')))
    timed("Match 5,000 values", partial(match, labels[:5000], [vocabulary.pk], "en"))
    for length in (1, 2, 3, 6, 12):
        timed(f"Search, {length} letters typed", *(partial(search, label[:length]) for label in labels[:40]))
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_user("reader"), "django.contrib.auth.backends.ModelBackend")

    def show(address: str) -> None:
        assert client.get(address).status_code == 200

    concept = vocabulary.concepts.get(uri__endswith="/c1234")
    pages = {
        "Page: all vocabularies": "/vocabularies/",
        "Page: the tree": vocabulary.get_absolute_url(),
        "Page: a concept": concept.get_absolute_url(),
        "The picker's choices": "/concepts/options/?q=bab",
    }
    for title, address in pages.items():
        timed(title, *[partial(show, address)] * 20)
    edits = [(each.uri, with_label(state_of(each), "Edited")) for each in vocabulary.concepts.all()[:40]]
    timed("Edit a concept", *(partial(put_state, *edit) for edit in edits))
    timed("Export as Turtle", partial(export_skos, vocabulary, "turtle"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"KGPORTAL_HOME": home, "DJANGO_SETTINGS_MODULE": "kgportal.settings"}
        django.setup()
        call_command("migrate", verbosity=0)
        run(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
