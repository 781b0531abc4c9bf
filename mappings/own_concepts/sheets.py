"""An edited spreadsheet of an open vocabulary, as one decision."""

from dataclasses import dataclass
from enum import StrEnum

from kgportal.errors import ConflictError, PortalError
from kgportal.models import User
from kgportal.wording import counted
from mappings.decisions.candidates import undecided
from mappings.history.log import decide_if_changed
from mappings.models import Decision
from mappings.own_concepts.draft import Draft
from mappings.own_concepts.structure import Plan
from vocabularies.concept_states import new_state
from vocabularies.models import Vocabulary
from vocabularies.sheets import edits_in
from vocabularies.skos.checks import abridged
from vocabularies.skos.data import ACTIVE, IDENTIFIERS, LINKS, REMOVED, TEXTS
from vocabularies.skos.sheet_cells import BROADER, DEPRECATED, IS_CANDIDATE, Cells, cells_of
from vocabularies.skos.sheet_edits import SheetEdits
from vocabularies.skos.spreadsheets import Sheet

_REPLACED = ("isReplacedBy", "")


class OnClash(StrEnum):
    """What to do with a cell that was edited both in the sheet and, since its export, in the portal."""

    REFUSE = "refuse"
    KEEP = "keep"
    OVERWRITE = "overwrite"


@dataclass(frozen=True)
class SheetPlan(Plan):
    clashes: list[str]
    warnings: list[str]
    deleted_rows: int


def plan_sheet(
    vocabulary: Vocabulary, sheet: Sheet, *, remove: bool = False, clashes: str = OnClash.REFUSE
) -> SheetPlan:
    """With `remove`, the concepts whose rows were deleted go too."""
    vocabulary.refresh_from_db()
    if vocabulary.closed:
        raise PortalError(f"{vocabulary.code} is closed: import the sheet as its new version.")
    edits = edits_in(vocabulary, sheet)
    clashing = [each for each in edits.stale if each.edited]
    for each in clashing if clashes == OnClash.OVERWRITE else ():
        edits.take(each)
    draft = _drafted(vocabulary, edits)
    sheet.refuse_if_faulty()
    if remove and (used := [draft.concepts[uri] for uri in edits.deleted if draft.concepts[uri].uses]):
        lines = [f"{sheet.name}: the row of '{each}' was deleted, but records use it." for each in used]
        advice = "To retire a concept that is in use, fill in 'replaced by' or 'deprecated' instead."
        raise PortalError("\n".join([*abridged(lines, "such rows"), advice]))
    for uri in edits.deleted if remove else ():
        draft.delete(uri, reject=False)
    warnings = list(edits.warnings)
    if later := {each.uri for each in edits.stale if not each.edited}:
        warnings.append(f"Changes made to {counted(len(later), 'concept')} since the export stay.")
    if edits.unclear and remove:
        warnings.append(edits.unclear)
    if edits.deleted and not remove:
        warnings.append(f"Concepts whose rows were deleted, and that stay: {len(edits.deleted):,}.")
    if any(
        row.uri and not row.stamp and uri in edits.current
        for uri, row in edits.rows.items()
        if uri in edits.cells
    ):
        warnings.append("Some rows do not say when they were exported, so they may take back later changes.")
    summary = f"Import {sheet.name} into {vocabulary.code}"
    described = abridged([edits.describe(each) for each in clashing], "clashes")
    return SheetPlan("concept", summary, draft, described, warnings, len(edits.deleted) + bool(edits.unclear))


def apply_sheet(user: User | None, plan: SheetPlan, clashes: str, note: str = "") -> Decision | None:
    """Call it under the same `Project.lock()` as `plan_sheet`."""
    if plan.clashes and clashes == OnClash.REFUSE:
        advice = "Nothing was imported. Choose whether to keep or overwrite those changes."
        raise ConflictError(
            "\n".join(["The sheet clashes with changes made since its export.", *plan.clashes, advice])
        )
    return decide_if_changed(user, plan.action, plan.summary, plan.draft.edits(note), note)


def _drafted(vocabulary: Vocabulary, edits: SheetEdits) -> Draft:
    """In passes, since a row may name a later one, and a hierarchy may be turned upside down."""
    linked = (
        uri
        for cells in edits.cells.values()
        for slot in cells
        if slot[0] in LINKS or slot == BROADER
        for uri in cells[slot]
    )
    draft = Draft([*edits.cells, *edits.deleted, *linked])
    for step in (_own_cells, _links, _retirement):
        for uri, cells in edits.cells.items():
            old, row = edits.current.get(uri), edits.rows[uri]
            if row.number in edits.sheet.faults:
                continue
            with edits.sheet.checking(row):
                if step is _own_cells and (old is None or old.status == REMOVED):
                    _add(draft, vocabulary, uri, cells)
                step(draft, uri, cells, cells_of(old) if old and old.status != REMOVED else {})
    return draft


def _add(draft: Draft, vocabulary: Vocabulary, uri: str, cells: Cells) -> None:
    holder = draft.concepts.get(uri)
    if holder and holder.vocabulary != vocabulary:
        raise PortalError(f"{uri} belongs to the vocabulary '{holder.vocabulary.code}'.")
    key = holder.key if holder else ""
    draft.put(uri, new_state(vocabulary, uri[:100]) | {"details": {}, "key": key})


def _own_cells(draft: Draft, uri: str, cells: Cells, old: Cells) -> None:
    if IS_CANDIDATE in old:
        undecided([uri])
        draft.put(uri, draft.state(uri) | {"status": ACTIVE})
    # Labels come last, since relabelling looks at the synonyms.
    for (name, language), texts in sorted(cells.items(), key=lambda cell: cell[0][0] == "prefLabel"):
        if name == "prefLabel" and len(texts) == 1:
            draft.relabel(uri, texts[0], language)
        elif name == "broader":
            draft.remove(uri, name, set(old.get(BROADER, ())) - set(texts))
        elif name in TEXTS or name in IDENTIFIERS:
            draft.assign(uri, name, texts, language)


def _links(draft: Draft, uri: str, cells: Cells, old: Cells) -> None:
    for slot, uris in cells.items():
        # Only the difference, since the row at the other end may have changed a link too.
        if slot == BROADER or (slot[0] in LINKS and slot != _REPLACED):
            draft.remove(uri, slot[0], set(old.get(slot, ())) - set(uris))
            draft.add(uri, slot[0], set(uris) - set(old.get(slot, ())))


def _retirement(draft: Draft, uri: str, cells: Cells, old: Cells) -> None:
    goals = cells.get(_REPLACED, [])
    if len(goals) == 1 and _REPLACED not in old and draft.find(goals[0]):
        if draft.survivors(goals) == [uri]:
            raise PortalError("A concept cannot be replaced by itself, or by one that it replaces.")
        draft.merge([uri], goals[0])
        return
    if _REPLACED in cells or cells.get(DEPRECATED) == []:
        draft.assign(uri, _REPLACED[0], goals)
    if goals or DEPRECATED in cells:
        draft.put(uri, draft.state(uri) | {"deprecated": bool(goals or cells[DEPRECATED])})
