"""Measure aligning, on labels whose counterparts in a vocabulary are known.

    python -m benchmarks.alignment PAIRS.csv VOCABULARY

Each row of the CSV has a label, then the URIs of its counterparts, if any. The labels become a vocabulary of
their own, with no links. KGPORTAL_EMBEDDING_MODEL names a model to use.
"""

import csv
import random
import sys
from pathlib import Path

from benchmarks.harness import show
from benchmarks.in_process import signed_in
from benchmarks.parents import SAMPLE, show_bands
from kgportal.web.downloads import csv_text


def measure(pairs: Path, target: str) -> None:
    from django.conf import settings
    from django.core.management import call_command

    from curation.alignment.proposals import Matches
    from vocabularies.actions import create_vocabulary

    with pairs.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    sample = {
        f"urn:x:{at}": row for at, row in enumerate(random.Random(0).sample(rows, min(SAMPLE, len(rows))))
    }
    table = "".join(csv_text(["uri", "label (en)"], [(uri, row[0]) for uri, row in sample.items()]))
    ours, _ = create_vocabulary(code=f"to-{target}", file=("labels.csv", table.encode()))
    if settings.KGPORTAL_EMBEDDING_MODEL:
        call_command("embed", verbosity=0)
    answers: dict[str, list[tuple[bool, float]]] = {"Exact or close": [], "No match": []}
    for each in Matches(ours, target).find():
        truth = sample[each.concepts[0]][1].replace("|", " ").split()
        if each.fix.action in ("exactMatch", "closeMatch"):
            answers["Exact or close"].append((each.fix.concept in truth, each.confidence))
        elif not each.fix.concept:
            answers["No match"].append((not truth, each.confidence))
    for name, some in answers.items():
        show(name, f"{sum(right for right, _ in some)} of {len(some)} right")
        show_bands(some)
    show(
        "Broader or narrower, which the pairs cannot judge",
        str(len(sample) - sum(map(len, answers.values()))),
    )


def main(pairs: Path, vocabulary: Path) -> None:
    with signed_in():
        from vocabularies.actions import create_vocabulary

        create_vocabulary(code="target", file=(vocabulary.name, vocabulary.read_bytes()))
        measure(pairs, "target")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
