"""The services' answers among the choices of a concept picker."""

from collections.abc import Collection
from dataclasses import dataclass

from kgportal.text import clean
from vocabularies.authorities.offers import is_askable, offers_for
from vocabularies.models import Authority
from vocabularies.search import WORDS, Found


@dataclass
class Choices:
    results: list[Found]
    notice: str = ""
    incomplete: bool = False
    """Whether it is worth looking again shortly."""

    def add_offers(
        self, query: str, within: Collection[int] | None, prefer: Collection[int], *, ask: bool
    ) -> None:
        """They come last, so that a late answer moves no choice from under the pointer."""
        if len(query := clean(query)) < 2 or not is_askable(query):
            return
        authorities = Authority.objects.select_related("vocabulary").order_by("vocabulary__code")
        notices = []
        for authority in sorted(authorities, key=lambda each: each.vocabulary_id not in prefer):
            if within is not None and authority.vocabulary_id not in within:
                continue
            failure = authority.error
            if (offers := offers_for(authority, [query], ask=ask).get(query)) is None:
                self.incomplete = True
                notices.append(
                    f"{authority.vocabulary}: {failure}" if failure else f"Asking {authority.vocabulary}…"
                )
            shown = {found.concept for found in self.results}
            self.results += [
                Found(offer.concept, offer.concept.label, WORDS)
                for offer in offers or ()
                if offer.concept not in shown and (within is None or offer.concept.vocabulary_id in within)
            ]
        self.notice = " ".join(notices)
