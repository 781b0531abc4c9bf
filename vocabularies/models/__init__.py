from vocabularies.models.concepts import (
    KEYWORD_VOCABULARY,
    Concept,
    ConceptQuerySet,
    MatchKey,
    Vocabulary,
    Wording,
    candidate_uri,
)
from vocabularies.models.updates import Origin, Version

__all__ = [
    "KEYWORD_VOCABULARY",
    "Concept",
    "ConceptQuerySet",
    "MatchKey",
    "Origin",
    "Version",
    "Vocabulary",
    "Wording",
    "candidate_uri",
]
