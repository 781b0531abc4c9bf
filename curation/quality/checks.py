"""The quality checks, on which a release can be refused."""

from typing import NamedTuple

from curation.quality.completeness import Completeness, Figure


class Failure(NamedTuple):
    message: str
    url: str
    records: int


def failures(source: str = "") -> list[Failure]:
    """Required properties that records lack, and dead links. The index must be current."""
    completeness, found = Completeness(source), []
    schema = completeness.schema
    for type, (_, *above) in schema.lineage.items():
        # A type's figures include its subtypes'.
        inherited = {name for each in above for name in schema.types[each].required}
        if own := set(schema.types[type].required) - inherited:
            found += [
                _failure(each.missing, f"of the type {type} ", f"no {each.property}")
                for each in completeness.of_type(type)
                if each.property in own
            ]
    found.append(_failure(completeness.dead_links(), "", "a dead link"))
    return [each for each in found if each.records]


def _failure(figure: Figure, which: str, fault: str) -> Failure:
    noun, verb = ("record", "has") if figure.records == 1 else ("records", "have")
    return Failure(f"{figure.records:,} {noun} {which}{verb} {fault}.", figure.url, figure.records)
