"""Applying rows as one decision. The page, files and the API all come through here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction

from curation.sheet import drafts, marking
from curation.sheet.answers import check_answer, concepts_named, digest
from curation.sheet.kinds import Plan, Row, Sheet
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from kgportal.wording import counted
from mappings.history.log import decide
from mappings.models import Decision
from vocabularies.models import Concept

GONE = "It is not on the sheet, and may have been decided meanwhile."
_MOST_NAMED = 5


@dataclass
class Outcome:
    decision: Decision | None = None
    """None after a dry run."""
    applied: list[Row] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """By key, why a row was left out."""
    subjects: dict[str, str] = field(default_factory=dict)

    @property
    def left_out(self) -> list[tuple[str, str]]:
        return [(self.subjects[key], why) for key, why in self.refused.items()]

    def left_out_in_words(self) -> str:
        lines = [f"“{subject[:80]}”: {why}" for subject, why in self.left_out[:_MOST_NAMED]]
        more = len(self.refused) - len(lines)
        return "\n".join(lines + [f"And {more:,} more."] * bool(more))


def apply_rows(
    user: User | None,
    sheet: Sheet,
    rows: Sequence[Row],
    note: str = "",
    *,
    gone: dict[str, str] | None = None,
    dry_run: bool = False,
) -> Outcome:
    """Apply each row's answer. A row that cannot be applied is left out, and the outcome says why.

    `gone` has, by key, the subjects of further rows that were meant but are no longer on the sheet.
    """
    gone = gone or {}
    with Project.lock():
        reasons = sheet.why_gone(list(gone)) if gone else {}
        refused = {key: reasons.get(key, GONE) for key in gone} | _unfit(sheet, rows)
        fit = [row for row in rows if row.key not in refused]
        plan = sheet.plan(fit) if fit else Plan({})
        outcome = Outcome(
            applied=[row for row in fit if row.key not in plan.refused],
            refused=refused | plan.refused,
            subjects=gone | {row.key: row.subject for row in rows},
        )
        if dry_run:
            transaction.set_rollback(True)
        elif outcome.applied:
            summary = plan.summary or _summary(sheet, outcome.applied)
            outcome.decision = decide(user, "sheet", summary, plan.edits, note)
        elif outcome.refused:
            raise ConflictError(f"Nothing was applied.\n{outcome.left_out_in_words()}")
        else:
            raise PortalError("Tick at least one row.")
    return outcome


def preview_draft(user: User, sheet: Sheet, draft: str) -> tuple[Outcome, drafts.Marks]:
    marks = drafts.marks_of(user, draft)
    rows, gone = _ticked(sheet, marks)
    return apply_rows(user, sheet, rows, gone=gone, dry_run=True), marks


def apply_draft(user: User, sheet: Sheet, draft: str, version: str, note: str = "") -> Outcome:
    """Apply what is ticked, if that is still as the preview showed it. What is left out keeps its mark."""
    with Project.lock(), drafts.editing(user, draft) as marks:
        if version_of_ticks(marks) != version:
            raise ConflictError("Your ticks have changed since this preview, so nothing was applied.")
        rows, gone = _ticked(sheet, marks)
        outcome = apply_rows(user, sheet, rows, note, gone=gone)
        assert outcome.decision is not None
        applied = {row.key: marks.pop(row.key) for row in outcome.applied}
        marking.untick(marks, [*gone, *(row.key for row in rows if row.rule)])
        drafts.keep_for_undo(user, sheet.identity, applied, outcome.decision)
        if draft != sheet.identity:
            with drafts.editing(user, sheet.identity) as on_page:
                for key in applied:
                    on_page.pop(key, None)
    return outcome


def version_of_ticks(marks: drafts.Marks) -> str:
    return digest(sorted((key, mark.answer) for key, mark in marks.items() if mark.ticked), size=8)


def _ticked(sheet: Sheet, marks: drafts.Marks) -> tuple[list[Row], dict[str, str]]:
    ticked = {key: mark for key, mark in marks.items() if mark.ticked}
    rows = drafts.as_marked((row for row in sheet.rows() if row.key in ticked), ticked)
    rows += [drafts.rule_row(key, mark) for key, mark in ticked.items() if mark.rule_of]
    present = {row.key for row in rows}
    return rows, {key: mark.subject for key, mark in ticked.items() if key not in present}


def _unfit(sheet: Sheet, rows: Sequence[Row]) -> dict[str, str]:
    concepts, refused = concepts_named(row.answer for row in rows), {}
    for row in rows:
        try:
            check_answer(sheet, row, row.answer)
        except PortalError as error:
            refused[row.key] = str(error)
        for uri in row.answer.concepts:
            if (concept := concepts.get(uri)) is None:
                refused[row.key] = f"There is no concept {uri}."
            elif concept.status == Concept.Status.REMOVED:
                refused[row.key] = f"'{concept}' is no longer in {concept.vocabulary.code}."
    return refused


def _summary(sheet: Sheet, rows: Sequence[Row]) -> str:
    actions = Counter(row.answer.action for row in rows if not row.rule)
    counts = [
        f"{action} {count:,}"
        for action, count in sorted(actions.items(), key=lambda pair: (-pair[1], pair[0]))
    ]
    if rules := len(rows) - actions.total():
        counts.append(f"add {counted(rules, 'rule')}")
    scope = f" ({', '.join(sheet.scope.values())})" if sheet.scope else ""
    return f"{sheet.title}{scope}: {', '.join(counts)}"
