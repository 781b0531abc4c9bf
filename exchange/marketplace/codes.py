"""A Marketplace names a concept by its vocabulary and a code, and derives the URI from them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from urllib.parse import quote, unquote

from django.db.models import Max, Min
from rapidfuzz.distance import Prefix

from mappings.resolution.replacements import merged_concepts
from vocabularies.models import Concept, ConceptQuerySet, Posting, Vocabulary

LONGEST = 255
"""The most characters in a code, a label or a notation."""
LINKS = {"related": "related", "sameAs": "exactMatch"}
"""The SKOS property of each relation outside the hierarchy."""


def served() -> ConceptQuerySet:
    """A Marketplace knows no deprecated concepts, and forgets one that was merged into another."""
    return Concept.objects.listed().exclude(pk__in=merged_concepts().values("pk"))


def encoded(code: str) -> str:
    """A code as it ends a URI. One that is percent-encoded already, in the standard way, stays."""
    return code if quote(unquote(code), safe="") == code else quote(code, safe="")


def namespace_of(vocabulary: Vocabulary) -> str:
    """A vocabulary's own namespace or, if it is closed and declares none, the prefix that its URIs share."""
    if vocabulary.closed and not vocabulary.namespace:
        ends = vocabulary.concepts.aggregate(Min("uri"), Max("uri")).values()
        if all(ends) and (shared := _shared_namespace(ends) or _commonest_namespace(vocabulary)):
            return shared
    return vocabulary.own_namespace()


def _shared_namespace(uris: Collection[str]) -> str:
    first, last = min(uris), max(uris)
    shared = re.match(r".+://.+[/#]|urn:.+:", first[: Prefix.similarity(first, last)])
    return shared[0] if shared else ""


def _commonest_namespace(vocabulary: Vocabulary) -> str:
    """For a vocabulary that has taken in a few concepts from other hosts."""
    by_origin = defaultdict(list)
    for uri in vocabulary.concepts.order_by("id").values_list("uri", flat=True):
        by_origin[tuple(uri.split("/", 3)[:-1][:3])].append(uri)
    return _shared_namespace(max(by_origin.values(), key=len))


class Codes:
    """Translates between concepts and codes. It caches namespaces, so make one for each request."""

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
        """The concept with exactly this code, unless it was mapped, merged, rejected or removed."""
        listed = served().select_related("vocabulary")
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
