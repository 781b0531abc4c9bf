"""The names that SSSOM defines, and the columns that kgportal adds."""

BUILT_IN = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}
OWN = {"kgportal": "urn:kgportal:sssom:"}

LITERAL = "rdfs literal"
NOT = "Not"
NO_TERM = "sssom:NoTermFound"
IGNORED = "kgportal:Ignored"
"""The object of a withdrawn rejection, since SSSOM leaves `Not` with `NoTermFound` undefined."""

MANUAL = "semapv:ManualMappingCuration"
LEXICAL = "semapv:LexicalMatching"
UNSPECIFIED = "semapv:UnspecifiedMatching"
JUSTIFICATIONS = {
    MANUAL,
    LEXICAL,
    UNSPECIFIED,
    "semapv:BackgroundKnowledgeBasedMatching",
    "semapv:CompositeMatching",
    "semapv:InstanceBasedMatching",
    "semapv:LexicalSimilarityThresholdMatching",
    "semapv:LogicalReasoning",
    "semapv:MappingChaining",
    "semapv:MappingInversion",
    "semapv:MappingReview",
    "semapv:SemanticSimilarityThresholdMatching",
    "semapv:StructuralMatching",
}

CREDITS = (
    "mapping_justification",
    "author_id",
    "author_label",
    "reviewer_id",
    "reviewer_label",
    "mapping_date",
    "confidence",
)
"""The columns that say who made a mapping, when and how."""

EXTENSIONS = ("ext_table", "ext_match", "ext_position", "ext_concept")
