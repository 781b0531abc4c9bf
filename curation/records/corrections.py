"""From what a curator typed to the values that a correction stores."""

from collections.abc import Collection

from django.db.models import Count

from ingest.graph.fusion import Node
from ingest.graph.overrides import Correction
from ingest.graph.part import Part
from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.text import clean
from mappings.language.errors import ConversionError
from mappings.models import Link, Property, Term
from vocabularies.lookup import find_concepts
from vocabularies.models import Concept

_HOW_TO_WRITE = {
    "integer": "Write a whole number with digits only, such as 1234.",
    "number": "Write a number without marks between thousands, such as 1234 or 1.5.",
    "boolean": "Write true or false.",
    "date": "Write a date as 2020-12-31, 2020-12 or 2020.",
    "url": "Write one address, such as https://example.org/.",
}


def typed(text: str) -> str:
    """Normalise posted text. Browsers send line breaks as CRLF."""
    return clean(text.replace("\r\n", "\n").replace("\r", "\n"))


def difference(shown: set[str], wanted: set[str], earlier: Correction) -> tuple[set[str], set[str]]:
    """The additions and removals that turn `shown` into `wanted`, on top of an earlier correction."""
    added, removed = set(earlier.get("add", ())), set(earlier.get("remove", ()))
    # An added concept that its vocabulary has lost is not shown, and stays until it is repaired.
    add = (added & wanted) | (wanted - shown) | (added - shown)
    return add, (removed | shown) - wanted


def of_many(add: set[str], remove: set[str], values: list[list[str]] | None = None) -> Correction | None:
    state: Correction = {"add": sorted(add), "remove": sorted(remove)}
    if remove and values is not None:
        state["values"] = [list(each) for each in sorted(set(map(tuple, values))) if each[0] in remove]
    return state if add or remove else None


def candidate_values(part: Part, node: Node, property: str) -> list[list[str]]:
    """The `values` that a correction would have if it took out every candidate of a record."""
    values = [each for id in node.ids for each in part.fusion.overrides.values_taken_out(id, property)]
    for some in batched(node.values.terms):
        terms = Term.objects.filter(id__in=some).annotate(concepts=Count("links")).filter(concepts=1)
        links = Link.objects.filter(term__in=terms.values("id"), concept__status=Concept.Status.CANDIDATE)
        values += map(list, links.values_list("concept__uri", "term__field__property__name", "term__key"))
    return values


def canonical(property: Property, texts: list[str], stated: Collection[str]) -> list[str]:
    new = [text for text in texts if text not in stated]
    if property.kind == Property.Kind.TEXT or not new:
        return texts
    from mappings.language.conversion import converter

    canonical, problems = {}, []
    for text in new:
        try:
            canonical[text] = converter(property.kind)(text)
        except ConversionError as error:
            problems.append(error.cause)
    if problems:
        raise PortalError(" ".join([*problems, _HOW_TO_WRITE[property.kind]]))
    return list(dict.fromkeys(canonical.get(text, text) for text in texts))


def concept_labels(property: Property, references: list[str], shown: set[str]) -> dict[str, str]:
    """The labels, by URI, of the concepts that a curator named. Raises if the property cannot take one."""
    allowed = dict(property.vocabularies.values_list("id", "code"))
    labels = {}
    for found in find_concepts(references, list(allowed)).values():
        if isinstance(found, str):
            raise PortalError(found)
        if found.uri not in shown:
            if found.vocabulary_id not in allowed:
                raise PortalError(
                    f"{property} takes concepts of {', '.join(allowed.values())}; '{found}' is none."
                )
            if found.candidate:
                raise PortalError(f"'{found}' is still a candidate. Approve it first.")
            if found.retired:
                raise PortalError(f"'{found}' is no longer in use.")
        labels[found.uri] = found.label
    return labels
