from vocabularies.imports import import_skos
from vocabularies.matching import match
from vocabularies.models import Concept, Vocabulary

EX = "http://example.org/v/"
PREFIXES = f"""@prefix : <http://www.w3.org/2004/02/skos/core#> . @prefix ex: <{EX}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


def turtle(extra="", **concepts):
    """A file with the concept ex:NAME for each keyword, whose value says the rest."""
    lines = (f"ex:{name} a :Concept ; {said} .\n" for name, said in concepts.items())
    return (PREFIXES + "".join(lines) + extra).encode()


def load(code="v", extra="", **concepts):
    vocabulary = Vocabulary.objects.get_or_create(code=code)[0]
    vocabulary.report = import_skos(vocabulary, f"{code}.ttl", turtle(extra, **concepts))
    return vocabulary


def concept(code):
    return Concept.objects.get(uri=EX + code)


def add_candidate(vocabulary, label, uses=1):
    key = label.lower()
    uri = vocabulary.own_namespace() + key.replace(" ", "+")
    return vocabulary.concepts.create(uri=uri, label=label, key=key, status="candidate", uses=uses)


def matched(value, vocabulary, language="en"):
    """The tier and the codes that a value matches."""
    found = match([value], [vocabulary.pk], language).get(value)
    return found and (found.tier, *sorted(Concept.objects.get(pk=pk).code for pk in found.concepts))
