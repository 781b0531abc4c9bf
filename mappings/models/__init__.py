from mappings.models.history import Change, Comment, Decision
from mappings.models.jobs import Embedding, Scoring
from mappings.models.mapping import EdgeEntry, Field, Mapping, MappingVersion, NodeEntry
from mappings.models.review import Calibration, Candidate, Nomination, Recommendation
from mappings.models.schema import KEYWORD, NAME, NodeType, Property, Relation
from mappings.models.tables import Rule, Table
from mappings.models.terms import Link, Term

__all__ = [
    "KEYWORD",
    "NAME",
    "Calibration",
    "Candidate",
    "Change",
    "Comment",
    "Decision",
    "EdgeEntry",
    "Embedding",
    "Field",
    "Link",
    "Mapping",
    "MappingVersion",
    "NodeEntry",
    "NodeType",
    "Nomination",
    "Property",
    "Recommendation",
    "Relation",
    "Rule",
    "Scoring",
    "Table",
    "Term",
]
