"""The concepts that a record links to: those of its terms, as curators corrected them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.db.models import QuerySet

from ingest.graph.fusion import Fusion, Node
from ingest.graph.overrides import Correction
from kgportal.db.bulk import batched
from mappings.models import Link
from vocabularies.models import Concept


def corrected_concepts(
    fusion: Fusion, corrections: dict[str, Correction] | None
) -> tuple[set[tuple[str, str]], dict[str, list[str]]]:
    """The property and URI of each added concept; and by URI, the properties that one is taken out of."""
    added: set[tuple[str, str]] = set()
    removed: dict[str, list[str]] = {}
    for name, correction in (corrections or {}).items():
        if (property := fusion.schema.properties.get(name)) and property.takes_concepts:
            added.update((name, uri) for uri in correction.get("add", ()))
            for uri in correction.get("remove", ()):
                removed.setdefault(uri, []).append(name)
    return added, removed


def is_taken_out(fusion: Fusion, removed: Mapping[str, list[str]], under: str, uri: str) -> bool:
    """Whether a record's removals keep a concept out of one of its properties."""
    return uri in removed and any(fusion.overrides.reaches(name, under, uri) for name in removed[uri])


class ConceptLinks:
    def __init__(self, fusion: Fusion, links: Iterable[QuerySet[Link]], added: Iterable[str]) -> None:
        """Preloads `links`, and the concepts that corrections add, by URI. `of` works for those only."""
        self.fusion = fusion
        self.by_term: dict[int, list[tuple[str, str]]] = defaultdict(list)
        for some in links:
            for term, property, uri in some.values_list("term", "property__name", "concept__uri"):
                self.by_term[term].append((property, uri))
        present = Concept.objects.exclude(status=Concept.Status.REMOVED).values_list("uri", flat=True)
        self.present = {uri for uris in batched(added) for uri in present.filter(uri__in=uris)}

    def of(self, node: Node) -> list[tuple[str, str]]:
        links = {link for term in node.values.terms for link in self.by_term.get(term, ())}
        if node.corrections:
            added, removed = corrected_concepts(self.fusion, node.corrections)
            links -= {link for link in links if is_taken_out(self.fusion, removed, *link)}
            links |= {link for link in added if link[1] in self.present}
        return sorted(links)
