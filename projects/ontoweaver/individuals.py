"""An ontology's individuals as rows, in which predicates and objects go by their labels."""

from collections import defaultdict

from pyoxigraph import NamedNode

from ingest.readers.individuals import local_name
from kgportal.formats.rdf.parser import read_statements
from vocabularies.skos.data import RDFS

_HEAD = """PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
SELECT DISTINCT ?individual {variables} WHERE {{
  ?individual a owl:NamedIndividual, ?class .
  FILTER(?class != owl:NamedIndividual)
"""
_COLUMN = """  OPTIONAL {{
    ?individual {predicates} ?object{n} .
    FILTER(!sameTerm(?object{n}, owl:NamedIndividual))
    OPTIONAL {{ ?object{n} rdfs:label ?label{n} }}
    BIND(IF(isIRI(?object{n}), REPLACE(STR(?object{n}), "^.*[#/]", ""), ?object{n}) AS ?plain{n})
    BIND(COALESCE(?label{n}, ?plain{n}) AS ?column{n})
  }}
"""


def query(name: str, data: bytes, columns: list[str]) -> tuple[str, dict[str, str], list[str]]:
    """A SELECT query, its variable for each column that names a predicate, and all predicates' names."""
    labels: dict[str, str] = {}
    predicates = set()
    for quad in read_statements(name, data, "file:///"):
        predicates.add(quad.predicate.value)
        if quad.predicate.value == RDFS + "label" and isinstance(quad.subject, NamedNode):
            labels.setdefault(quad.subject.value, getattr(quad.object, "value", ""))
    by_name = defaultdict(list)
    for iri in sorted(predicates):
        by_name[_lowered(labels.get(iri) or local_name(iri))].append(f"<{iri}>")
    numbers = {column: n for n, column in enumerate(columns, 1) if _lowered(column) in by_name}
    text = _HEAD.format(variables=" ".join(f"?column{n}" for n in numbers.values()))
    text += "".join(
        _COLUMN.format(n=n, predicates="|".join(by_name[_lowered(each)])) for each, n in numbers.items()
    )
    return text + "}\n", {column: f"column{n}" for column, n in numbers.items()}, list(by_name)


def _lowered(name: str) -> str:
    return name[:1].lower() + name[1:]
