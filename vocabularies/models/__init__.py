from vocabularies.models.authorities import Answer, Authority
from vocabularies.models.concepts import (
    KEYWORD_VOCABULARY,
    Concept,
    ConceptQuerySet,
    MatchKey,
    Vocabulary,
    Wording,
    candidate_uri,
)
from vocabularies.models.postings import Posting
from vocabularies.models.updates import Origin, Version

__all__ = [
    "KEYWORD_VOCABULARY",
    "Answer",
    "Authority",
    "Concept",
    "ConceptQuerySet",
    "MatchKey",
    "Origin",
    "Posting",
    "Version",
    "Vocabulary",
    "Wording",
    "candidate_uri",
]
