from kgportal.errors import ConflictError
from kgportal.models import User
from mappings.history import references
from mappings.history.deletions import log_deletion
from mappings.history.kinds import Reference, RefType
from vocabularies.models import Vocabulary


def protect_vocabulary(vocabulary: Vocabulary, user: User | None) -> None:
    """Refuse to delete a vocabulary that decisions or proposals rely on; otherwise, log its deletion."""
    uris = set(vocabulary.concepts.values_list("uri", flat=True))
    found = references.uses({Reference(RefType.VOCABULARY, vocabulary.code), *references.concepts(uris)})
    # Its own concepts go with it, whatever they say of each other.
    if outside := [use for use in found if use.decision or use.subject not in uris]:
        raise ConflictError(
            f"'{vocabulary.code}' cannot be deleted while {references.in_words(outside)} use it. "
            "Change those first."
        )
    log_deletion(user, "vocabulary", vocabulary.code, f"concepts: {len(uris):,}")
