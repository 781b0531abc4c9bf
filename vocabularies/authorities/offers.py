"""What the services offer for a text, from the cache alone. Nothing here waits for a service."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from kgportal.db.bulk import batched
from kgportal.db.write_queue import limited_wait
from kgportal.errors import BusyError
from kgportal.formats.text import storable
from kgportal.jobs import runner
from vocabularies.models import Answer, Authority, Concept

LONGEST_TEXT = 300
_FRESH_FOR = timedelta(days=30)
_REST_AFTER_FAILURE = timedelta(seconds=20)


class Offer(NamedTuple):
    concept: Concept
    score: float
    """On the service's own scale."""
    match: bool
    """Whether the service is sure."""


def is_askable(text: str) -> bool:
    return len(text) <= LONGEST_TEXT and any(map(str.isalnum, text)) and storable(text) == text


def offers_for(authority: Authority, texts: Iterable[str], *, ask: bool = True) -> dict[str, list[Offer]]:
    """For the texts that were answered. With `ask`, a worker gets the others, and renews old answers."""
    texts = list(dict.fromkeys(filter(is_askable, texts)))
    answers = {each.text: each for some in batched(texts) for each in authority.answers.filter(text__in=some)}
    if ask:
        _put(authority, [text for text in texts if text not in answers], answers.values())
    usable = Concept.objects.suggestible().select_related("vocabulary")
    concepts = usable.in_bulk(
        {offer["uri"] for each in answers.values() for offer in each.offers}, field_name="uri"
    )
    return {
        text: [
            Offer(concepts[offer["uri"]], offer["score"], offer["match"])
            for offer in answer.offers
            if offer["uri"] in concepts
        ]
        for text, answer in answers.items()
        if answer.answered
    }


def _put(authority: Authority, new: Collection[str], known: Collection[Answer]) -> None:
    now = timezone.now()
    old = [each.pk for each in known if not each.due and each.answered and each.answered < now - _FRESH_FOR]
    if new or old:
        with transaction.atomic():
            questions = [Answer(authority=authority, text=text, due=now) for text in new]
            Answer.objects.bulk_create(questions, batch_size=500, ignore_conflicts=True)
            for some in batched(old):
                Answer.objects.filter(pk__in=some).update(due=now)
    if new or old or any(each.due and each.due <= now for each in known):
        with suppress(BusyError), limited_wait(1):  # The schedule wakes it too.
            wake(authority)


def wake(authority: Authority) -> None:
    resting = (
        authority.error and authority.finished and authority.finished > timezone.now() - _REST_AFTER_FAILURE
    )
    if not (authority.active or resting):
        runner.restart(authority)


def notice_of(authority: Authority) -> str:
    """Why some of its suggestions are missing; or nothing."""
    if not (waiting := authority.answers.filter(answered=None).count()):
        return ""
    start = (
        f"{authority.vocabulary} has yet to answer for {waiting:,} {'value' if waiting == 1 else 'values'}."
    )
    return f"{start} {authority.error} It is asked again by itself." if authority.error else start
