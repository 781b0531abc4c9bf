"""What a sheet changes in the concepts as they are now, which others may have changed since its export."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kgportal.errors import PortalError
from kgportal.wording import counted
from vocabularies.skos.data import ACTIVE, LINKS, REMOVED, ConceptData, is_uri
from vocabularies.skos.sheet_cells import (
    IS_CANDIDATE,
    KEY,
    Cells,
    Slot,
    cells_of,
    heading_of,
    in_order,
    is_same,
)
from vocabularies.skos.sheet_stamps import digests_of, total_of
from vocabularies.skos.spreadsheets import Row, Sheet, by_uri


class Stale(NamedTuple):
    """A cell whose concept has changed in that respect since the export."""

    uri: str
    slot: Slot | None
    """None if the concept has been removed."""
    edited: bool
    """Whether the cell was edited too, so that the two changes clash."""


@dataclass
class SheetEdits:
    sheet: Sheet
    rows: dict[str, Row]
    current: Mapping[str, ConceptData]
    warnings: list[str]
    cells: dict[str, Cells] = field(default_factory=dict)
    """By URI, the edited cells that clash with nothing. A new concept has all its cells here."""
    stale: list[Stale] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    """The concepts whose rows were deleted, and that are as they were exported."""
    unclear: str = ""
    """A warning, if rows were deleted and it cannot be told which."""

    def take(self, stale: Stale) -> None:
        """Let the sheet win."""
        cells = self.rows[stale.uri].cells
        self.cells.setdefault(stale.uri, {}).update(
            {stale.slot: cells.get(stale.slot, [])} if stale.slot else cells
        )

    def describe(self, stale: Stale) -> str:
        row, concept = self.rows[stale.uri], self.current[stale.uri]
        if not stale.slot:
            return f"{self.sheet.place(row)}: '{concept.label}' has been removed since the export."
        now, mine = (" | ".join(each.get(stale.slot, ()))[:200] for each in (cells_of(concept), row.cells))
        return (
            f"{self.sheet.place(row)}: since the export, '{heading_of(stale.slot)}' of '{concept.label}' has "
            f"become '{now}'. The sheet has '{mine}'."
        )


def compare(
    sheet: Sheet, namespace: str, current: Mapping[str, ConceptData], ids: Mapping[str, int]
) -> SheetEdits:
    """`current` has all the vocabulary's concepts, removed ones too. Columns that the sheet lacks stay."""
    rows, warnings = by_uri(
        sheet, namespace, {uri: each for uri, each in current.items() if each.status != REMOVED}
    )
    edits = SheetEdits(sheet, rows, current, warnings)
    for uri, row in rows.items():
        concept = current.get(uri)
        if concept and concept.status != REMOVED:
            with sheet.checking(row):
                _compare_row(edits, uri, row, cells_of(concept))
        elif concept and row.stamp:
            edits.stale.append(
                Stale(uri, None, not all(row.stamp.had(*cell) for cell in _all(row, sheet).items()))
            )
        elif IS_CANDIDATE not in row.cells or not current:  # Else it was cleared since.
            edits.cells[uri] = row.cells
            with sheet.checking(row):
                _check_links(row, row.cells, {})
    _find_deleted(edits, ids)
    return edits


def _all(row: Row, sheet: Sheet) -> Cells:
    return {slot: row.cells.get(slot, []) for slot in in_order(sheet.slots)}


def _compare_row(edits: SheetEdits, uri: str, row: Row, now: Cells) -> None:
    if row.cells == now:
        return
    edited = {}
    # A row that finds its concept by code or label only adds to it.
    for slot, texts in (_all(row, edits.sheet) if row.uri else row.cells).items():
        if is_same(texts, now.get(slot, [])) or slot == KEY:
            continue
        if row.stamp and not row.stamp.had(slot, now.get(slot, [])):
            edits.stale.append(Stale(uri, slot, not row.stamp.had(slot, texts)))
        else:
            edited[slot] = texts
    if not edited:
        return
    label = edits.current[uri].label
    if edited.get(IS_CANDIDATE):
        raise PortalError(f"'{label}' is a concept, and cannot become a candidate.")
    if IS_CANDIDATE in now and IS_CANDIDATE not in edited:
        raise PortalError(
            f"'{label}' is still a candidate. To approve it with these edits, empty its cell under "
            f"'{heading_of(IS_CANDIDATE)}' in an exported sheet."
        )
    _check_links(row, edited, now)
    edits.cells[uri] = edited


def _check_links(row: Row, edited: Cells, now: Cells) -> None:
    for slot, texts in edited.items():
        if slot[0] in LINKS and not (row.stamp and row.stamp.had(slot, texts)):
            for text in set(texts).difference(now.get(slot, ())):
                if not is_uri(text):
                    raise PortalError(f"'{text}' under '{heading_of(slot)}' is not a URI.")


def _find_deleted(edits: SheetEdits, ids: Mapping[str, int]) -> None:
    """A concept that the sheet lacks was deleted from it, or is new. The stamps' total tells which."""
    stamps = [row.stamp for row in edits.rows.values() if row.stamp]
    missing = [uri for uri, each in edits.current.items() if each.status == ACTIVE and uri not in edits.rows]
    if not missing:
        return
    if len({(stamp.newest, stamp.total) for stamp in stamps}) == 1:
        gap = stamps[0].total ^ total_of(stamp.digests for stamp in stamps)
        for uris in ([], [uri for uri in missing if ids[uri] <= stamps[0].newest], missing):
            if gap == total_of(digests_of(uri, cells_of(edits.current[uri])) for uri in uris):
                edits.deleted = uris
                return
    if stamps:
        edits.unclear = (
            f"The sheet lacks {counted(len(missing), 'concept')}, and none is removed, since they may have "
            "changed after the export. To remove any, delete their rows from a new export."
        )
