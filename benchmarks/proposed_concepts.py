"""Measure proposed concepts, by hiding all the concepts of a fifth of a project's records.

    python -m benchmarks.proposed_concepts [--tuning] PROJECT

Records fall into fifths by a hash of their id. The first fifth is for tuning, and chooses the baseline's k.
The figures are for the second; with `--tuning`, for the first. Candidates count as approved.
KGPORTAL_EMBEDDING_MODEL names a model to use.
"""

import argparse
import time
from collections import Counter
from io import StringIO
from typing import Any
from zlib import crc32

import numpy as np

from benchmarks.harness import show
from benchmarks.in_process import signed_in

FEWEST = 50
"""A property that fewer records have is passed over."""
Case = tuple[frozenset[str], list[str]]
"""A record's true concepts, and those that were ranked for it."""


def split(records: dict[str, Any], fifth: int) -> tuple[list[Any], list[Any], list[frozenset[str]]]:
    """The examples; the records of one fifth without any concept, of any property; and what those had."""
    hidden = {id: record for id, record in records.items() if crc32(id.encode()) % 5 == fifth}
    bare = [record._replace(concepts=frozenset(), others=()) for record in hidden.values()]
    rest = [record for id, record in records.items() if id not in hidden]
    return rest, bare, [record.concepts for record in hidden.values()]


def by_neighbours(records: dict[str, Any], fifth: int, sizes: list[int]) -> dict[int, list[Case]]:
    """The baseline: the k most similar records by TF-IDF vote for their concepts, each with its cosine."""
    from curation.proposed_concepts.evidence import Examples

    rest, bare, truths = split(records, fifth)
    examples = Examples([record._replace(others=()) for record in rest], {}, None)
    cases: dict[int, list[Case]] = {size: [] for size in sizes}
    for record, truth in zip(bare, truths, strict=True):
        cosines = examples.similarities(record)
        for size in sizes:
            votes: Counter[str] = Counter()
            for place in np.argsort(-cosines, kind="stable")[:size]:
                votes.update(dict.fromkeys(sorted(rest[place].concepts), cosines[place]))
            cases[size].append((truth, [uri for uri, _ in votes.most_common(3)]))
    return cases


def share_right(cases: list[Case], among: int = 1) -> float:
    return float(np.mean([not truth.isdisjoint(ranked[:among]) for truth, ranked in cases]))


def report(title: str, cases: list[Case]) -> None:
    show(f"  {title}", f"first {share_right(cases):.0%}, among three {share_right(cases, 3):.0%}")


def measure(property: Any, fifth: int) -> None:
    from curation.proposed_concepts.evidence import Examples
    from curation.proposed_concepts.proposer import Proposer
    from curation.proposed_concepts.records import PropertyRecords
    from curation.proposed_concepts.survey import embedding

    reader = PropertyRecords(property)
    if len(records := reader.examples()) < FEWEST:
        return
    rest, bare, truths = split(records, fifth)
    print(f"{property}: {len(bare)} of {len(records):,} records hidden")
    commonest = [
        uri for uri, _ in Counter(uri for each in rest for uri in sorted(each.concepts)).most_common(3)
    ]
    report("The commonest concepts", [(truth, commonest) for truth in truths])
    tried = by_neighbours(records, 0, [1, 3, 5, 10, 20, 40])
    size = max(tried, key=lambda size: share_right(tried[size]))
    report(f"Nearest neighbours (k = {size})", by_neighbours(records, fifth, [size])[size])
    start = time.process_time()
    proposals = list(Proposer(Examples(rest, reader.labels(), embedding())).proposals(bare))
    pairs = list(zip(truths, proposals, strict=True))
    ranked = [(truth, each.concepts + each.alternatives if each else []) for truth, each in pairs]
    report(f"kgportal ({time.process_time() - start:.1f} s of processor time)", ranked)
    for least, most in ((0.9, 1), (0.6, 0.9), (0, 0.6)):
        if band := [(truth, each) for truth, each in pairs if each and least <= each.confidence < most]:
            right = sum(truth.issuperset(each.concepts) for truth, each in band)
            promised = sum(each.confidence for _, each in band)
            show(
                f"    from {least:.0%} sure", f"{right} of {len(band)} wholly right, {promised:.0f} expected"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    with signed_in():
        from django.conf import settings
        from django.core.management import call_command

        from ingest.graph.index.upkeep import catch_up
        from mappings.models import Property
        from vocabularies.models import Concept

        call_command("load", arguments.project, stdout=StringIO())
        call_command("ingest", stdout=StringIO())
        if settings.KGPORTAL_EMBEDDING_MODEL:
            call_command("embed", verbosity=0)
        catch_up()
        Concept.objects.filter(status=Concept.Status.CANDIDATE).update(status=Concept.Status.ACTIVE)
        for property in Property.objects.filter(kind=Property.Kind.CONCEPT):
            measure(property, 0 if arguments.tuning else 1)


if __name__ == "__main__":
    main()
