from vocabularies.models.authorities import Answer, Authority
from vocabularies.models.cleaning import Alignment, Dismissal, StoredFinding, Survey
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
    "Alignment",
    "Answer",
    "Authority",
    "Concept",
    "ConceptQuerySet",
    "Dismissal",
    "MatchKey",
    "Origin",
    "Posting",
    "StoredFinding",
    "Survey",
    "Version",
    "Vocabulary",
    "Wording",
    "candidate_uri",
]
