"""A Marketplace names a concept by its vocabulary and a code, and derives the URI from them."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from django.db.models import Max, Min
from rapidfuzz.distance import Prefix

from ingest.models.pushes import Posting
from vocabularies.models import Concept, Vocabulary

LONGEST = 255
"""Of a code, a label or a notation."""
LINKS = {"related": "related", "sameAs": "exactMatch"}
"""The SKOS property of each relation outside the hierarchy."""
_ENCODED = re.compile(r"([A-Za-z0-9_.~*+-]|%[0-9A-Fa-f]{2})+")


def encoded(code: str) -> str:
    return code if _ENCODED.fullmatch(code) else quote(code, safe="")


def namespace_of(vocabulary: Vocabulary) -> str:
    """Where its new concepts go or, if it takes none and declares no namespace, what its URIs share."""
    if vocabulary.closed and not vocabulary.namespace:
        first, last = (uri or "" for uri in vocabulary.concepts.aggregate(Min("uri"), Max("uri")).values())
        start = first[: Prefix.similarity(first, last)]
        if shared := re.match(r".+://.+[/#]|urn:.+:", start):
            return shared[0]
    return vocabulary.own_namespace()


class Codes:
    """It keeps the namespaces that it worked out, so it serves one request."""

    def __init__(self) -> None:
        self._namespaces: dict[int, str] = {}

    def namespace(self, vocabulary: Vocabulary) -> str:
        if vocabulary.pk not in self._namespaces:
            self._namespaces[vocabulary.pk] = namespace_of(vocabulary)
        return self._namespaces[vocabulary.pk]

    def of(self, concepts: Iterable[Concept]) -> dict[str, str]:
        """Each concept's code, by its URI."""
        codes = {concept.uri: self._from_uri(concept) for concept in concepts}
        for uri, code in Posting.objects.filter(uri__in=codes).values_list("uri", "code"):
            if encoded(code) == codes[uri]:
                codes[uri] = code
        return codes

    def find(self, vocabulary: Vocabulary, code: str) -> Concept | None:
        """The concept with exactly this code, unless it was mapped, rejected or removed."""
        listed = Concept.objects.listed().select_related("vocabulary")
        namespace = self.namespace(vocabulary)
        posted = Posting.objects.filter(vocabulary=vocabulary, code=code).values_list("uri", flat=True)
        uris = [*posted, namespace + code, namespace + encoded(code)]
        found = listed.in_bulk(uris, field_name="uri")
        for uri in uris:
            # A candidate that was approved into another vocabulary keeps its URI.
            if uri in found and found[uri].vocabulary == vocabulary:
                return found[uri]
        elsewhere = listed.filter(vocabulary=vocabulary, uri__endswith=code).order_by("id")
        return next((each for each in elsewhere.iterator() if self._from_uri(each) == code), None)

    def _from_uri(self, concept: Concept) -> str:
        namespace = self.namespace(concept.vocabulary)
        return (concept.uri.startswith(namespace) and concept.uri.removeprefix(namespace)) or concept.code
