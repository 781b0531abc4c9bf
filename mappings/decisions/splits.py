"""Splitting a value that holds a list."""

import re
from collections.abc import Mapping, Sequence

from kgportal.errors import PortalError
from kgportal.models import Project, User
from kgportal.text import clean, key_of
from mappings.decisions.choice import Choice
from mappings.decisions.values import waiting_terms
from mappings.decisions.wording import listing
from mappings.history.log import decide
from mappings.models import Decision, Field, Term
from mappings.models.terms import LONGEST_TERM
from mappings.resolution.resolver import Resolution, Resolver
from mappings.resolution.terms import with_candidates
from vocabularies.models import Concept

# Not the comma of `10,000`, nor a separator within brackets.
_SEPARATOR = re.compile(r"(?:[;|/\n]|(?<!\d),|,(?!\d)|\s(?:&|and|\+)\s)(?![^(]*\))")
_NAMES = re.compile(r"[A-Z][a-z]+(?:-[A-Z][a-z]+)+")  # English-Greek


def parts_of(text: str) -> list[str]:
    """The items that a text seems to list, for a curator to correct."""
    if "://" in text:
        return [text]
    parts = text.split("-") if _NAMES.fullmatch(text) else _SEPARATOR.split(text)
    return list(dict.fromkeys(filter(None, map(clean, parts))))


def split(user: User | None, choice: Choice, parts: Sequence[str], note: str = "") -> Decision:
    """Map a value to the concepts that its parts resolve to, in the field that uses it most.

    A part that matches nothing becomes a candidate, and the value follows the decision on that.
    """
    parts = list(dict.fromkeys(filter(None, map(clean, parts))))
    with Project.lock():
        found = choice.undecided()
        names = choice.names(found)
        check_parts(names, parts)
        resolver = Resolver()
        outcomes = with_candidates(resolver, resolver.resolve(_main_field(choice, found), parts))
        require_resolved(parts, outcomes)
        ids = dict.fromkeys(id for part in parts for id in outcomes[part].concepts)
        concepts = Concept.objects.in_bulk(ids)
        edits = choice.edits(found, [concepts[id] for id in ids], note)
        summary = f"Split {listing(names)} into {listing(parts)}"
        if waiting := [part for part in parts if outcomes[part].state == Term.State.CANDIDATE]:
            summary += f", leaving {listing(waiting)} to review"
        return decide(user, "split", summary, edits, note)


def check_parts(wholes: Sequence[str], parts: Sequence[str]) -> None:
    if len(parts) < 2:
        raise PortalError("Give at least two parts.")
    if any(len(part.encode()) > LONGEST_TERM for part in parts):
        raise PortalError(f"A part may be at most {LONGEST_TERM} bytes long.")
    if whole := {*map(key_of, wholes)}.intersection(map(key_of, parts)):
        raise PortalError(f"'{min(whole)}' is the whole value, not a part of it.")


def require_resolved(parts: Sequence[str], outcomes: Mapping[str, Resolution]) -> None:
    for part in parts:
        if outcomes[part].state in Term.WAITING:
            why = Term.State(outcomes[part].state).label.lower()
            raise PortalError(
                f"The part '{part}' would wait in review ({why}). Give its concept's URI instead."
            )


def _main_field(choice: Choice, found: Sequence[Concept]) -> Field:
    terms = list(Term.objects.filter(links__concept=found[0])) if found else waiting_terms(*choice.values[0])
    if not terms:
        raise PortalError(f"No source has '{found[0]}'.")
    return max(terms, key=lambda term: (term.uses, -term.pk)).field
