"""Finding the nodes that a change affects indirectly, through merges and edges that `match` an end.

The store keeps the merges and matches of the last update, to compare with the present ones.
"""

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, parse

from exchange.triples.lines import lines_of
from exchange.triples.translator import SAME_AS
from exchange.triplestore import store, updates
from exchange.triplestore.names import IDENTITIES, OWN
from exchange.triplestore.node_triples import NodeDescriber
from ingest.graph.edge_ends import MATCH, EdgeEnd, EndFinder, ends_in
from ingest.graph.whole import current_merges

_MATCHES = NamedNode(f"{OWN}matches")


class IdentityGraph:
    def __init__(self, describer: NodeDescriber) -> None:
        fusion, self._iris = describer.fusion, describer.translator.iris
        merges, wanted = (
            current_merges(fusion),
            set(ends_in(fusion.store, fusion.edge_entries, MATCH).values()),
        )
        finder = EndFinder(fusion, merges, wanted)
        self.found: dict[EdgeEnd, str] = {
            end: nodes[0] for end in wanted if len(nodes := finder.nodes(end)) == 1
        }
        node = self._iris.node
        triples = [
            *(Triple(node(id), SAME_AS, node(lead)) for id, lead in merges.leads.items()),
            *(
                Triple(node(id), _MATCHES, Literal(f"{end.type} {end.text}"))
                for end, id in self.found.items()
            ),
        ]
        self._change = updates.difference(store.content(IDENTITIES), set(lines_of(triples)))

    def affected(self) -> set[str]:
        """The ids whose merge or match differs from what the store has."""
        quads = parse(b"".join(line for lines in self._change for line in lines), RdfFormat.N_TRIPLES)
        terms = {
            term for quad in quads for term in (quad.subject, quad.object) if isinstance(term, NamedNode)
        }
        return {id for term in terms for id in self._iris.ids(term.value)}

    def save(self) -> None:
        updates.change({IDENTITIES: self._change})
