from exchange.models.exports import Export
from exchange.models.marketplace import Delivery, Line, Posting, SeenRelation, SharedKeyword, Target, Transfer
from exchange.models.rdf import CachedContext, NamedGraph, SparqlChange, SparqlState, Submission, TiedLiteral

__all__ = [
    "CachedContext",
    "Delivery",
    "Export",
    "Line",
    "NamedGraph",
    "Posting",
    "SeenRelation",
    "SharedKeyword",
    "SparqlChange",
    "SparqlState",
    "Submission",
    "Target",
    "TiedLiteral",
    "Transfer",
]
