"""Checking answers, and naming rows and answers in short for pages, files and the API."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b

from curation.sheet.kinds import Answer, Row, Sheet
from kgportal.errors import PortalError, did_you_mean
from kgportal.text import clean
from mappings.decisions.candidates import concepts_by_uri
from vocabularies.models import Concept

RULE = "p"
_NOUNS = {"concepts": "a concept", "label": "a label", "parts": "parts", "record": "a record"}


def digest(*things: object, size: int = 4) -> str:
    return blake2b(repr(things).encode(), digest_size=size).hexdigest()


def id_of(row: Row) -> str:
    """The letter marks a rule, and keeps a spreadsheet from taking the id for a number."""
    return f"{RULE if row.rule else 'r'}{digest(row.key, size=8)}"


def tidied(
    action: str, concepts: Iterable[str] = (), label: str = "", parts: Iterable[str] = (), record: str = ""
) -> Answer:
    """An answer from what somebody typed."""
    distinct = dict.fromkeys(filter(None, map(clean, parts)))
    return Answer(
        action, tuple(dict.fromkeys(concepts)), " ".join(clean(label).split()), tuple(distinct), clean(record)
    )


def check_answer(sheet: Sheet, row: Row, answer: Answer) -> None:
    """Refuse an answer that the row cannot have, or that has options which its action would ignore."""
    if (action := sheet.action_named.get(answer.action)) is None:
        known = sheet.action_named
        raise PortalError(
            f"The action '{answer.action}' is none of {', '.join(known)}.{did_you_mean(answer.action, known)}"
        )
    if row.actions and action.name not in row.actions:
        raise PortalError(f"The action cannot be '{action.name}' here, only {' or '.join(row.actions)}.")
    for option, noun in _NOUNS.items():
        if getattr(answer, option) and option not in action.options:
            raise PortalError(f"The action '{action.name}' does not go with {noun}. Change one of the two.")
    if action.needs and not getattr(answer, action.needs):
        raise PortalError(f"The action '{action.name}' needs {_NOUNS[action.needs]}.")
    if action.one_concept and len(answer.concepts) > 1:
        raise PortalError(f"The action '{action.name}' takes one concept.")
    if len(answer.parts) == 1:
        raise PortalError("Give at least two parts.")


def concepts_named(answers: Iterable[Answer]) -> Mapping[str, Concept]:
    """By URI, those that exist."""
    uris = {uri for answer in answers for uri in answer.concepts}
    return concepts_by_uri(uris)
