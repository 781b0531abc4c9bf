"""Rows as a file or a request gives them: finding the row and the concepts that each one names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, get_args

from curation.sheet.answers import RULE, check_answer, id_of, tidied
from curation.sheet.kinds import Option, Row, Sheet
from curation.sheet.listing import by_family
from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.formats.documents import Problem, ProblemsError
from kgportal.text import clean, key_of
from vocabularies.lookup import find_concepts
from vocabularies.matching import match
from vocabularies.models import Concept, Vocabulary

LABELLED = re.compile(r"(?P<label>.*?)\s*<(?P<uri>[a-zA-Z][\w+.-]*:[^<>\s]+)>", re.DOTALL)
"""A concept as a download gives it: `Label <URI>`."""
_MOST_PROBLEMS = 50
_UNFIT_RULE = "The rule no longer fits the rows of its family. Leave it out."


class Entry(NamedTuple):
    place: str
    """For messages."""
    id: str = ""
    value: str = ""
    property: str = ""
    action: str = ""
    """Without one, its options say which is meant; and without those, the sheet's answer stands."""
    concepts: Sequence[str] = ()
    label: str = ""
    parts: Sequence[str] = ()
    record: str = ""


@dataclass
class Entered:
    rows: list[Row] = field(default_factory=list)
    """Each with its entry's answer."""
    gone: dict[str, Entry] = field(default_factory=dict)
    """The entries that name no row of the sheet, by their place."""


def entered(sheet: Sheet, entries: Sequence[Entry]) -> Entered:
    """Raises with the wrong entries. A rule is found only if the entered answers still suggest it."""
    rows = list(sheet.rows())
    found = _entered(sheet, rows, [each for each in entries if not each.id.startswith(RULE)])
    if for_rules := [each for each in entries if each.id.startswith(RULE)]:
        answered = {row.key: row for row in found.rows}
        families = by_family([answered.get(row.key, row) for row in rows])
        rules = [replace(rule, family=name) for name, some in families.items() if (rule := sheet.offer(some))]
        taken = _entered(sheet, rules, for_rules)
        if taken.gone:
            raise ProblemsError([Problem((), _UNFIT_RULE, place) for place in taken.gone])
        found.rows += taken.rows
    return found


def _entered(sheet: Sheet, rows: Sequence[Row], entries: Sequence[Entry]) -> Entered:
    finder, found, problems = _RowFinder(rows), Entered(), {}
    pairs: list[tuple[Entry, Row]] = []
    for entry in entries:
        try:
            if row := finder.row_for(entry):
                pairs.append((entry, row))
            else:
                found.gone[entry.place] = entry
        except PortalError as error:
            problems[entry.place] = str(error)
    concepts = _Concepts(sheet, pairs)
    first: dict[str, tuple[Entry, Row]] = {}
    for entry, row in pairs:
        try:
            answered = _answered(sheet, row, entry, concepts.uris(entry, row))
            earlier, same = first.setdefault(row.key, (entry, answered))
            if same.answer != answered.answer:
                raise PortalError(f"'{row.subject}' has another answer at {earlier.place}.")
        except PortalError as error:
            problems[entry.place] = str(error)
    if problems:
        listed = [Problem((), problems[each.place], each.place) for each in entries if each.place in problems]
        if more := listed[_MOST_PROBLEMS:]:
            listed[_MOST_PROBLEMS:] = [Problem((), f"And {len(more):,} more.")]
        raise ProblemsError(listed)
    found.rows = [row for _, row in first.values()]
    return found


def _answered(sheet: Sheet, row: Row, entry: Entry, uris: list[str]) -> Row:
    answer = tidied(action_meant(sheet, entry.action), uris, entry.label, entry.parts, entry.record)
    if not answer.action:
        given = {option for option in get_args(Option) if getattr(answer, option)}
        fitting = [each.name for each in sheet.actions if given and given <= set(each.options)]
        if given and not fitting:
            raise PortalError(f"Give an action: one of {', '.join(sheet.action_named)}.")
        own = row.answer.action
        answer = answer._replace(action=own if own in fitting else fitting[0]) if given else row.answer
    answer = sheet.adapted(row, answer)
    check_answer(sheet, row, answer)
    if row.rule and answer != row.answer:
        raise PortalError(f"A rule needs the answer that most rows of its family “{row.family}” have.")
    return replace(row, answer=answer)


def action_meant(sheet: Sheet, text: str) -> str:
    """The name of the action that has this name or label, in any case; else the text."""
    key = key_of(text)
    return next((each.name for each in sheet.actions if key in (key_of(each.name), key_of(each.label))), key)


class _RowFinder:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.by_id = {id_of(row): row for row in rows}
        self.by_key = defaultdict(list)
        for row in self.by_id.values():
            self.by_key[key_of(row.subject)].append(row)

    def row_for(self, entry: Entry) -> Row | None:
        """The id counts, since a spreadsheet may have turned the value into a number or a date."""
        value = clean(entry.value)
        alike = self.by_key.get(key_of(value), [])
        if entry.id:
            row = self.by_id.get(entry.id)
            # A row with that very text, and not one that `007` only became.
            if row and alike and row not in alike and not _may_be_mangled(row.subject):
                raise PortalError(
                    f"Its id belongs to '{row.subject}', not to '{value}'. Were only some columns sorted?"
                )
            return row
        if not value:
            raise PortalError("It needs a value or an id.")
        if entry.property:
            alike = [row for row in alike if key_of(row.property) in ("", key_of(entry.property))]
        alike = [row for row in alike if row.subject == value] or alike
        if len(alike) > 1:
            raise PortalError(f"Several rows of the sheet have '{value}'. Give its property, or its id.")
        return alike[0] if alike else None


def _may_be_mangled(text: str) -> bool:
    return any(character.isdigit() for character in text)


class _Concepts:
    """Concepts by URI, label or code. The vocabularies that a row prefers are asked first."""

    def __init__(self, sheet: Sheet, pairs: Sequence[tuple[Entry, Row]]) -> None:
        texts = {text for entry, _ in pairs for text in entry.concepts}
        self.labelled = {text: found for text in texts if (found := LABELLED.fullmatch(text))}
        uris = {found["uri"] for found in self.labelled.values()} | (texts - self.labelled.keys())
        self.named = find_concepts(uris, ())
        loose = {text for text in texts - self.labelled.keys() if isinstance(self.named[text], str)}
        rows = [row for entry, row in pairs if loose.intersection(entry.concepts) and not row.rule]
        self.prefer = {
            key: tuple(detail.prefer) for some in batched(rows) for key, detail in sheet.details(some).items()
        }
        asked = defaultdict(set)
        for entry, row in pairs:
            asked[self.prefer.get(row.key, ())].update(loose.intersection(entry.concepts))
        self.searched = {prefer: _search(some, prefer) for prefer, some in asked.items()}

    def uris(self, entry: Entry, row: Row) -> list[str]:
        uris = []
        for text in entry.concepts:
            labelled = self.labelled.get(text)
            concept = self.named[labelled["uri"] if labelled else text]
            if isinstance(concept, str) and not labelled:
                concept = self.searched[self.prefer.get(row.key, ())][text]
            if isinstance(concept, str):
                raise PortalError(concept)
            if labelled and key_of(labelled["label"]) not in ("", key_of(concept.label)):
                raise PortalError(
                    f"{concept.uri} is '{concept}', not '{labelled['label']}'. Keep the label or the URI."
                )
            uris.append(concept.uri)
        return uris


def _search(texts: set[str], prefer: Sequence[int]) -> dict[str, Concept | str]:
    """Each text's concept, or why there is none."""
    if not texts:
        return {}
    everywhere = list(Vocabulary.objects.values_list("id", flat=True))
    matches = match(texts, everywhere, "en") | match(texts, prefer, "en")
    concepts = Concept.objects.select_related("vocabulary").in_bulk(
        {id for each in matches.values() for id in each.concepts}
    )
    # This finds candidates, which have no match keys, and words the message for what is unknown.
    found = find_concepts(texts - matches.keys(), everywhere)
    for text, concept in found.items():
        if isinstance(concept, str) and ":" not in text:
            hint = concept[concept.index(" Did you mean") :] if " Did you mean" in concept else ""
            found[text] = f"No concept has the label or code '{text}'.{hint}"
    for text, each in matches.items():
        names = sorted(f"{concepts[id].vocabulary.code}:{concepts[id].code}" for id in each.concepts)
        several = f"'{text}' can mean several concepts. Give one of {', '.join(names[:5])}."
        found[text] = concepts[each.concepts[0]] if len(names) == 1 else several
    return found
