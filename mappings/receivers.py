"""Every command loads these, so they import what is heavy only when a signal comes."""

from collections.abc import Iterable
from typing import Any

from django.dispatch import receiver

from kgportal.models import User
from vocabularies.models import Vocabulary
from vocabularies.signals import concepts_changed, merges_wanted, vocabulary_deleting


def after_migrating(**signal: Any) -> None:
    from mappings.resolution.pending_terms import resolve_pending
    from mappings.schema.builtins import create_builtins

    create_builtins(**signal)
    resolve_pending()


@receiver(concepts_changed)
def refresh_terms(
    concepts: Iterable[int] | None = None, keys: Iterable[str] | None = None, **signal: Any
) -> None:
    from mappings.resolution.refresh import refresh_concepts

    refresh_concepts(concepts, keys)


@receiver(merges_wanted)
def list_merges(vocabulary: Vocabulary, **signal: Any) -> dict[str, list[str]]:
    from mappings.resolution.replacements import merged_concepts

    merged = merged_concepts().filter(vocabulary=vocabulary)
    return {each.uri: each.details["isReplacedBy"] for each in merged}


@receiver(vocabulary_deleting)
def protect(vocabulary: Vocabulary, user: User | None, **signal: Any) -> None:
    from mappings.updates.deleting import protect_vocabulary

    protect_vocabulary(vocabulary, user)
