"""Ticking and changing rows. Nothing here decides anything."""

from collections.abc import Mapping, Sequence

from curation.sheet.answers import check_answer, digest, id_of
from curation.sheet.drafts import Mark, Marks, as_marked
from curation.sheet.kinds import Answer, Row, Sheet
from kgportal.errors import ConflictError, PortalError


def tick(marks: Marks, rows: Sequence[Row], seen: Mapping[str, str]) -> list[Row]:
    """Gives the rows that stay unticked, since their answer is no longer the one that the curator has seen.

    `seen` has the digest of an answer by its row's id.
    """
    outdated = []
    for row in rows:
        if mark := marks.get(row.key):
            marks[row.key] = mark._replace(ticked=True)
        elif (version := seen.get(id_of(row))) and version != digest(row.answer):
            outdated.append(row)
        else:
            marks[row.key] = Mark(row.subject, row.answer)
    return outdated


def untick(marks: Marks, keys: Sequence[str]) -> None:
    """A changed answer stays."""
    for key in keys:
        if (mark := marks.pop(key, None)) and mark.changed:
            marks[key] = mark._replace(ticked=False)


def change(sheet: Sheet, marks: Marks, rows: Sequence[Row], answer: Answer) -> list[Row]:
    """Give rows an answer, and tick them. Gives those that cannot have it, unless none can."""
    errors = {}
    for row in rows:
        own = sheet.adapted(row, answer)
        try:
            check_answer(sheet, row, own)
        except PortalError as error:
            errors[row.key] = error
        else:
            marks[row.key] = Mark(row.subject, own, changed=own != row.answer)
    if rows and len(errors) == len(rows):
        raise errors[rows[0].key]
    return [row for row in rows if row.key in errors]


def take_rule(sheet: Sheet, marks: Marks, family: Sequence[Row], seen: str) -> None:
    rule = sheet.offer(as_marked(family, marks)) if family else None
    if rule is None or rule_version(rule) != seen:
        raise ConflictError("This family's rule has changed since the page was shown. Reload the page.")
    marks[rule.key] = Mark(rule.subject, rule.answer, rule_of=family[0].family)


def drop_rule(marks: Marks, family: str) -> None:
    for key in [key for key, mark in marks.items() if mark.rule_of == family]:
        del marks[key]


def follow_with_rule(sheet: Sheet, marks: Marks, family: Sequence[Row]) -> bool:
    """After a family's answers change, so does its ticked rule. Says whether that had to be dropped."""
    name = family[0].family
    if not any(mark.rule_of == name for mark in marks.values()):
        return False
    drop_rule(marks, name)
    if rule := sheet.offer(as_marked(family, marks)):
        marks[rule.key] = Mark(rule.subject, rule.answer, rule_of=name)
    return rule is None


def rule_version(rule: Row) -> str:
    return digest(rule.key, rule.answer)
