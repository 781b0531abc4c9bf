"""How long suggestions take, through the database, in a portal made for the purpose.

    python -m benchmarks.suggestions.speed [--concepts 10000] [--model off]

The concepts have made-up labels in three languages. Exits with 1 if one value in twenty takes 50 ms or more.
"""

import argparse
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterable
from itertools import accumulate
from statistics import quantiles
from time import perf_counter
from typing import Any

import django

from kgportal import EMBEDDING_MODELS

LIMIT_MS = 50
SYLLABLES = [start + vowel + end for start in "bcdfglmnprstv" for vowel in "aeiou" for end in ("", "n", "r")]
ENDINGS = ["", "", "", "s", "ing", "ation", "ised", "ic"]


class Labels:
    """Labels of one to four words, a few of which are very common, as in a real vocabulary."""

    def __init__(self, words: int) -> None:
        self.random = random.Random(1)
        self.words = [
            "".join(self.random.choices(SYLLABLES, k=self.random.randint(2, 4))) for _ in range(words)
        ]
        self.weights = list(accumulate(1 / rank for rank in range(5, words + 5)))

    def new(self) -> str:
        words = self.random.choices(self.words, cum_weights=self.weights, k=self.random.randint(1, 4))
        return " ".join(word + self.random.choice(ENDINGS) for word in words)

    def mistyped(self) -> str:
        label = self.new()
        at = self.random.randrange(len(label))
        return label[:at] + label[at + 1 :]


def timed(action: Callable[..., object], *args: Any) -> float:
    start = perf_counter()
    action(*args)
    return (perf_counter() - start) * 1000


def report(name: str, times: Iterable[float]) -> float:
    cuts = quantiles(times, n=20)
    print(f"| {name} | {cuts[9]:,.1f} ms; 95% under {cuts[18]:,.1f} ms |")
    return cuts[18]


def turtle(labels: Labels, namespace: str, count: int, languages: Iterable[str]) -> bytes:
    lines = ["@prefix : <http://www.w3.org/2004/02/skos/core#> ."]
    for number in range(count):
        texts = ", ".join(f'"{labels.new()}"@{language}' for language in languages)
        parent = f"; :broader <{namespace}{number // 10}>" if number else ""
        lines.append(f"<{namespace}{number}> a :Concept ; :prefLabel {texts} {parent} .")
    return "\n".join(lines).encode()


def measure(concepts: int) -> float:
    from django.conf import settings
    from django.core.management import call_command

    from mappings.decisions.candidates import approve
    from mappings.decisions.choice import Choice, map_or_reject
    from mappings.models import Rule, Table
    from mappings.suggestions import Ask, notice, suggest, suggest_many
    from vocabularies.imports import import_skos
    from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary
    from vocabularies.similarity.variants import clusters

    call_command("migrate", verbosity=0)
    labels = Labels(concepts * 2)
    topics, keywords = (
        Vocabulary.objects.create(code="topics"),
        Vocabulary.objects.get(code=KEYWORD_VOCABULARY),
    )
    import_skos(topics, "topics.ttl", turtle(labels, "urn:topic:", concepts, ("en", "de", "fr")))
    print("| | Median |\n|---|---|")
    if settings.KGPORTAL_EMBEDDING_MODEL:
        print(f"| Computing the vectors | {timed(call_command, 'embed') / 1000:,.0f} s |")
    print(f"| The first value, which builds the index | {timed(suggest, 'first'):,.0f} ms |")
    slowest = report("One value", [timed(suggest, labels.mistyped(), "keyword") for _ in range(500)])
    pages = [[Ask(labels.mistyped(), "keyword") for _ in range(50)] for _ in range(20)]
    report("A page of 50 values", [timed(suggest_many, page) for page in pages])
    many = [Ask(labels.mistyped()) for _ in range(2000)]
    print(f"| The best scores of {len(many):,} values | {timed(suggest_many, many, 1):,.0f} ms |")

    # A portal that has been curated for years: as many keywords and rules again.
    import_skos(keywords, "keywords.ttl", turtle(labels, "urn:keyword:", concepts, ("en",)))
    table = Table.objects.create(name="earlier")
    rules = [(labels.new(), pk) for pk in topics.concepts.values_list("pk", flat=True)]
    Rule.objects.bulk_create(Rule(table=table, value=text, lookup=text, concept_id=pk) for text, pk in rules)
    if settings.KGPORTAL_EMBEDDING_MODEL:
        call_command("embed")
    suggest("first")

    def after(decide: Callable[[list[str]], object]) -> float:
        label = f"{labels.new()} {labels.new()} {labels.new()}"
        uri = f"urn:candidate:{label.replace(' ', '+')}"
        keywords.concepts.create(uri=uri, label=label, key=label, status="candidate", uses=1)
        decide([uri])
        return timed(suggest, labels.mistyped(), "keyword")

    for name, decide in {
        "an approval": lambda uris: approve(None, uris),
        "a mapping": lambda uris: map_or_reject(None, Choice(uris), ["urn:topic:1"]),
    }.items():
        report(
            f"One value after {name}, with {concepts:,} keywords and rules more",
            [after(decide) for _ in range(40)],
        )
    if notice():
        sys.exit(notice())
    values = [labels.new() for _ in range(100_000)]
    print(f"| Clustering {len(values):,} labels | {timed(clusters, values):,.0f} ms |")
    return slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--concepts", type=int, default=10_000)
    parser.add_argument("--model", default=EMBEDDING_MODELS, help="as in KGPORTAL_EMBEDDING_MODEL")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
            os.environ.pop(name, None)
        os.environ.update(
            DJANGO_SETTINGS_MODULE="kgportal.settings",
            KGPORTAL_HOME=home,
            KGPORTAL_EMBEDDING_MODEL=options.model,
        )
        django.setup()
        if (slowest := measure(options.concepts)) >= LIMIT_MS:
            sys.exit(f"One value in twenty took {slowest:.0f} ms or more; the limit is {LIMIT_MS} ms.")


if __name__ == "__main__":
    main()
