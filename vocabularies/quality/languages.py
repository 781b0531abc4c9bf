"""The language of a label. The rules for plurals, word forms and phrases hold for English alone."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from vocabularies.skos.data import primary_language

ENGLISH = "en"


def language_of(label: str, details: dict[str, Any]) -> str:
    """That of the label which a concept shows; empty if it has no tag."""
    tags = {primary_language(tag) for tag, texts in details.get("prefLabel", {}).items() if label in texts}
    return ENGLISH if ENGLISH in tags else max(tags, default="")


def usual_language(languages: Iterable[str]) -> str:
    """What a vocabulary's untagged labels are taken to be in."""
    counts = Counter(filter(None, languages))
    return max(sorted(counts), key=counts.__getitem__, default=ENGLISH)
