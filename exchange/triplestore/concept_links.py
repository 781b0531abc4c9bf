"""Linking a named graph's subjects to the concepts that their literals resolve to.

The links have a graph of their own, so the named graph stays as it was submitted. The store joins
literals to subjects itself, which is the only way to reach a blank node.
"""

from collections.abc import Collection

from exchange.models.rdf import NamedGraph, TermLiteral
from exchange.triples.translator import Translator
from exchange.triplestore import store, updates
from exchange.triplestore.names import concepts_graph


def relink(graph: NamedGraph, translator: Translator, terms: Collection[int] | None = None) -> None:
    """Bring up to date the links of the subjects that hold these terms; by default, of all."""
    literals = TermLiteral.objects.filter(term__field__mapping=graph.dataset.mapping_id)
    rows = list(
        literals.filter(term__field__active=True).values_list(
            "term", "predicate", "literal", "term__links__property__name", "term__links__concept__uri"
        )
    )
    links = "\n".join(
        f"({predicate} {literal} {translator.properties[property]} {translator.concept_iri(uri)})"
        for _, predicate, literal, property, uri in rows
        if uri
    )
    table, target = f"VALUES (?predicate ?literal ?p ?o) {{ {links} }}", concepts_graph(graph.pk)
    said = f"GRAPH <{graph.iri}> {{ ?s ?predicate ?literal }}"
    if terms is None:
        steps, found = updates.removal(target), f"{table} LATERAL {{ {said} }}"
    else:
        changed = "\n".join({f"({row[1]} {row[2]})" for row in rows if row[0] in terms})
        if not changed:
            return
        holding = f"VALUES (?a ?b) {{ {changed} }} LATERAL {{ GRAPH <{graph.iri}> {{ ?s ?a ?b }} }}"
        subjects = f"{{ SELECT DISTINCT ?s {{ {holding} }} }}"
        steps = updates.removal(target, f"{subjects} LATERAL {{ GRAPH <{target}> {{ ?s ?p ?o }} }}")
        found = f"{{ {subjects} LATERAL {{ {said} }} }} {table}"
    if links:
        steps.append(f"INSERT {{ ?s ?p ?o . GRAPH <{target}> {{ ?s ?p ?o }} }} WHERE {{ {found} }}")
    store.update(*steps)
