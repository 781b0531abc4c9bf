"""Vocabularies and concepts as a Marketplace spells them."""

from collections.abc import Sequence

from django.db.models import Q

from exchange.marketplace.codes import LINKS, Codes
from exchange.marketplace.server.protocol import Json
from kgportal.db.bulk import batched
from vocabularies.models import Concept, Vocabulary
from vocabularies.storage import Parent

RELATIONS = {"broader": "Broader", "narrower": "Narrower", "related": "Related", "sameAs": "Same as"}


class MarketplaceJson(Codes):
    def vocabulary(self, vocabulary: Vocabulary) -> Json:
        namespace = self.namespace(vocabulary)
        return {
            "code": vocabulary.code,
            "scheme": vocabulary.scheme or namespace,
            "namespace": namespace,
            "label": str(vocabulary),
            "closed": vocabulary.closed,
        }

    def plain(self, concepts: Sequence[Concept]) -> dict[str, Json]:
        """By URI, without their relations."""
        codes = self.of(concepts)
        return {
            each.uri: {
                "code": codes[each.uri],
                "vocabulary": self.vocabulary(each.vocabulary),
                "label": each.label,
                "notation": next(iter(each.details.get("notation", ())), ""),
                **({"definition": each.definition} if each.definition else {}),
                "uri": each.uri,
                "candidate": each.candidate,
            }
            for each in concepts
        }

    def concepts(self, concepts: Sequence[Concept]) -> list[Json]:
        links = {
            each.uri: [(code, uri) for code, name in LINKS.items() for uri in each.details.get(name, ())]
            + [("broader", uri) for uri in each.details.get("broader", ())]
            for each in concepts
        }
        hierarchy = Parent.objects.filter(Q(from_concept__in=concepts) | Q(to_concept__in=concepts))
        for child, parent in hierarchy.order_by("id").values_list("from_concept__uri", "to_concept__uri"):
            links.get(child, []).append(("broader", parent))
            links.get(parent, []).append(("narrower", child))
        shapes = self.plain(concepts)
        for some in batched({uri for found in links.values() for _, uri in found} - shapes.keys()):
            shapes |= self.plain(
                list(Concept.objects.listed().filter(uri__in=some).select_related("vocabulary"))
            )
        return [
            shapes[each.uri]
            | {
                "relatedConcepts": [
                    shapes[uri] | {"relation": {"code": code, "label": RELATIONS[code]}}
                    for code, uri in links[each.uri]
                    if uri in shapes
                ]
            }
            for each in concepts
        ]
