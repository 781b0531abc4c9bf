"""From what a curator typed to the values that a correction stores."""

from collections import Counter
from collections.abc import Collection, Iterable

from ingest.graph.fusion import Node
from ingest.graph.overrides import Correction
from ingest.graph.part import Part
from kgportal.db.bulk import each_of
from kgportal.errors import PortalError, did_you_mean
from kgportal.text import clean
from mappings.language.errors import ConversionError
from mappings.models import Link, Property
from mappings.models.schema import Schema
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
    return values + list(candidates_of(node.values.terms).values())


def candidates_of(terms: Collection[int]) -> dict[int, list[str]]:
    """For each of the terms that links to just a candidate, its entry in a correction's `values`."""
    # With the status as a condition, SQLite would try each of the terms on each of all candidates.
    links = Link.objects.filter(term__in=each_of(terms))
    rows = links.values_list(
        "term", "concept__status", "concept__uri", "term__field__property__name", "term__key"
    )
    concepts, candidate = Counter(row[0] for row in rows), Concept.Status.CANDIDATE.value
    return {term: value for term, status, *value in rows if status == candidate and concepts[term] == 1}


def property_named(name: str) -> Property:
    properties = Property.objects.in_bulk(field_name="name")
    if name not in properties:
        raise PortalError(f"There is no property '{name}'.{did_you_mean(name, properties)}")
    return properties[name]


def types_taking(schema: Schema, property: Property) -> set[str]:
    """The types to whose records a curator can give a property."""
    domain = set(property.domain or schema.types) if property.active else set()
    return {type for type, lineage in schema.lineage.items() if not domain.isdisjoint(lineage)}


def checked_values(property: Property, given: Iterable[str]) -> dict[str, str]:
    """New values as they are stored, each with its label."""
    texts = [text for text in dict.fromkeys(map(typed, given)) if text]
    require_fitting(property, texts)
    if property.takes_concepts:
        return concept_labels(property, texts, set())
    return {text: text for text in canonical(property, texts, ())}


def require_fitting(property: Property, texts: Collection[str]) -> None:
    if any("\0" in text for text in texts):
        raise PortalError("A value cannot hold a null character.")
    if len(texts) > 1 and not property.many:
        raise PortalError(f"{property.name} holds one value, not {len(texts)}.")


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
