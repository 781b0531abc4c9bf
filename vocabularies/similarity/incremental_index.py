"""An index that follows small changes without being rebuilt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from vocabularies.similarity.entries import ConceptText
from vocabularies.similarity.segment import Segment

# Indexing this many entries again takes a few milliseconds.
MOST_RECENT = 500


@dataclass(frozen=True)
class IncrementalIndex:
    """The texts of one vocabulary, or the past decisions, as a large segment and a small recent one.

    It is immutable, so threads share it without locks. An update reuses the large segment, masks the concepts
    that changed, and indexes only what is new, until that grows large too.
    """

    _settled: Segment = field(default_factory=lambda: Segment([]))
    _settled_entries: frozenset[ConceptText] = frozenset()
    _stale: frozenset[int] = frozenset()
    _recent: Segment | None = None

    @classmethod
    def of(cls, entries: Sequence[ConceptText]) -> "IncrementalIndex":
        return cls(Segment(entries), frozenset(entries))

    def holding(self, entries: Sequence[ConceptText]) -> "IncrementalIndex":
        """An index of exactly these entries."""
        stale = frozenset(entry.concept for entry in self._settled_entries.difference(entries))
        recent = [e for e in entries if e.concept in stale or e not in self._settled_entries]
        if len(recent) > MOST_RECENT or not self._settled_entries:
            return self.of(entries)
        return replace(self, _stale=stale, _recent=Segment(recent) if recent else None)

    def segments(self) -> Iterator[tuple[Segment, frozenset[int]]]:
        """Each segment, with the concepts in it that no longer count."""
        if self._settled_entries:
            yield self._settled, self._stale
        if self._recent:
            yield self._recent, frozenset()
