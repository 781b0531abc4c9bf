"""Finding the nodes that a change affects indirectly, through merges and edges that `match` an end.

The store keeps the merges and matches of the last update, to compare with the present ones. It has none of
hidden records: the search index logs a change for the ids that leave those.
"""

import json

from django.utils.crypto import salted_hmac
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
        hidden = set(map(merges.lead, fusion.overrides.hidden_among([*merges.leads, *merges.others])))
        private = fusion.schema.private
        triples = [
            *(Triple(node(id), SAME_AS, node(to)) for id, to in merges.leads.items() if to not in hidden),
            *(Triple(node(id), _MATCHES, _wanted(end, private)) for end, id in self.found.items()),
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


def _wanted(end: EdgeEnd, private: set[str]) -> Literal:
    """What a `match` asks for. Of private values, a keyed digest tells as well that they have changed."""
    is_private = private and not private.isdisjoint(json.loads(end.text))
    return Literal(f"{end.type} {salted_hmac(OWN, end.text).hexdigest() if is_private else end.text}")
