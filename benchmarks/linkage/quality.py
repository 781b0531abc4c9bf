"""How well the matcher finds known duplicates, with default settings and no answers, beside a baseline."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from unittest.mock import patch

from benchmarks.linkage import catalogues, fit, made_up
from benchmarks.linkage.baseline import baseline
from benchmarks.linkage.sets import PUBLIC, Labelled, public, sure
from linkage.matching import match, scoring

UNUSED_SEED = 1000
SHAPES = [(made_up.two_sources, 0.3), (made_up.one_source, 0.3), (made_up.large_groups, 1)]


def measure(labelled: Labelled) -> str:
    groups = match(labelled.records()).groups
    likely, surest = labelled.score(sure(groups)), labelled.score(sure(groups, 0.95))
    return f"F1 {likely.f1:.3f}; at 0.95 or more, {surest.precision:.1%} of {surest.found:,} pairs are right"


def sets() -> Iterator[tuple[str, Labelled]]:
    for name in PUBLIC:
        yield name, public(name)
    clarin, lessons = catalogues.clarin(1), catalogues.lessons(1)
    yield "catalogues, the other half", replace(clarin, rows=clarin.rows + lessons.rows)
    for subject in made_up.SUBJECTS:
        for shape, share in SHAPES:
            labelled = made_up.made_up(subject, shape, 800, share, seed=UNUSED_SEED)
            yield f"{subject}, {shape.__name__}", labelled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--unseen", action="store_true", help="score each public set with weights that were fitted without it"
    )
    if parser.parse_args().unseen:
        examples = fit.examples()
        for name in PUBLIC:
            networks = fit.fit([each for each in examples if each.subject != name])
            with patch.object(scoring, "networks", return_value=networks):
                print(f"{name:32} {measure(public(name))}", flush=True)
    else:
        for title, labelled in sets():
            print(f"{title:32} baseline {baseline(labelled).f1:.3f}; {measure(labelled)}", flush=True)


if __name__ == "__main__":
    main()
