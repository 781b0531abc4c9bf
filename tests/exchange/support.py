EX = "https://example.com/"
GRAPH = f"{EX}graphs/people"
PREFIXES = (
    f"PREFIX : <{EX}> PREFIX kg: <https://example.org/test/schema/> "
    "PREFIX prov: <http://www.w3.org/ns/prov#> "
    "PREFIX skos: <http://www.w3.org/2004/02/skos/core#> "
    "PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> "
    "PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "
)
"""On one line, and valid in Turtle as in SPARQL."""
