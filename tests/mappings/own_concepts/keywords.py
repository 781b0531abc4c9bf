"""A small open vocabulary, and ways to look at it."""

from mappings.history.concepts import Concepts
from mappings.models import Rule
from tests.fixtures.catalogue import KEYWORDS as K
from vocabularies.models import Concept, MatchKey

KEYWORD_FILE = f"""
    @prefix : <{K}> .
    @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
    :things a skos:Concept ; skos:prefLabel "Things"@en .
    :maps a skos:Concept ; skos:prefLabel "Maps"@en, "Karten"@de ; skos:altLabel "plans"@en ;
        skos:definition "Pictures of places."@en ; skos:broader :things ; skos:related :python ;
        skos:exactMatch <https://example.org/elsewhere/maps> .
    :atlases a skos:Concept ; skos:prefLabel "Atlases"@en ; skos:broader :maps .
    :road-atlases a skos:Concept ; skos:prefLabel "Road atlases"@en ; skos:broader :atlases .
    :charts a skos:Concept ; skos:prefLabel "Charts"@en .
    :python a skos:Concept ; skos:prefLabel "Python"@en .
    :snakes a skos:Concept ; skos:prefLabel "Snakes"@en ; skos:altLabel "python"@en .
    <{K}topic+model> a skos:Concept .
    """


def state(code):
    return Concepts().read([K + code])[K + code]


def everything(catalogue):
    return (
        catalogue.graph(),
        Concepts().read(list(Concept.objects.values_list("uri", flat=True))),
        set(Rule.objects.values_list("table__name", "lookup", "concept__uri")),
        set(MatchKey.objects.values_list("concept__uri", "kind", "text")),
    )
