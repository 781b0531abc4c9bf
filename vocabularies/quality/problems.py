"""All the problems of a vocabulary."""

import re
from collections.abc import Collection, Iterator, Mapping

from vocabularies.quality.duplicates import Named, doubles, duplicates
from vocabularies.quality.findings import Finding, Fix, Kind
from vocabularies.quality.junk import Junk, why_junk
from vocabularies.quality.labels import label_findings
from vocabularies.quality.languages import ENGLISH
from vocabularies.quality.links import link_findings
from vocabularies.skos.data import MATCHES, ConceptData

_ADDRESS = re.compile(r"(?:https?:/|www\.)\S+")
_DEPRECATE, _DELETE = Fix("deprecate"), Fix("delete")


def find_problems(
    concepts: Mapping[str, ConceptData],
    uses: Mapping[str, int],
    closed: Mapping[str, Collection[ConceptData]] | None = None,
) -> list[Finding]:
    """By kind, the surest first. `uses` has the concepts in use, and `closed` the closed vocabularies."""
    found = [finding for concept in concepts.values() for finding in label_findings(concept)]
    named = Named.all_of(concepts.values())
    junk = {each.concept.uri: why for each in named if (why := _junk(each))}
    # Deleting junk that records use would take their links away.
    found += [
        Finding(Kind.JUNK, (uri,), _DEPRECATE if uses.get(uri) else _DELETE, *why)
        for uri, why in junk.items()
    ]
    named = [each for each in named if each.concept.uri not in junk]
    repeats = {each.concepts[0]: each for each in duplicates(named, uses)}
    found += repeats.values()
    found += doubles((each for each in named if each.concept.uri not in repeats), closed) if closed else ()
    found += link_findings(concepts)
    found += _unused(concepts, uses)
    order = {str(kind): place for place, kind in enumerate(Kind)}
    return sorted(found, key=lambda each: (order[each.kind], -each.confidence, each.concepts, each.fix))


def _junk(each: Named) -> Junk | None:
    """What someone placed, defined, translated or linked is no junk, such as a classification's `Other`."""
    details = each.concept.details
    tended = not details.keys().isdisjoint(("definition", "scopeNote", "related", *MATCHES))
    if not each.loose or tended or len(details.get("prefLabel", ())) > 1:
        return None
    return (
        Junk("It is a web address, not a name", 0.7)
        if _ADDRESS.fullmatch(each.label)
        else why_junk(each.label, each.language == ENGLISH)
    )


def _unused(concepts: Mapping[str, ConceptData], uses: Mapping[str, int]) -> Iterator[Finding]:
    """A concept is in use if one below it is."""
    used, level = set(), {uri for uri, count in uses.items() if count and uri in concepts}
    while level:
        used |= level
        level = {parent for uri in level for parent in concepts[uri].broader if parent in concepts} - used
    for uri, concept in concepts.items():
        if uri not in used and not concept.deprecated:
            yield Finding(Kind.UNUSED, (uri,), _DEPRECATE, "No record uses it, which alone is no fault", 0.05)
