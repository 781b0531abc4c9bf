"""A stored vocabulary and its spreadsheet: exporting it, and comparing the sheet that comes back."""

from django.db.models import Max
from django.http import HttpResponseBase

from kgportal.snapshots import snapshot
from kgportal.text import key_of
from kgportal.web.downloads import csv_download, xlsx_download
from vocabularies import storage
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos import sheet_cells
from vocabularies.skos.checks import abridged
from vocabularies.skos.data import ACTIVE, ConceptData, Scheme
from vocabularies.skos.sheet_cells import BROADER, DEPRECATED, SHOWN, URI, USES, VERSION, Slot, with_cells
from vocabularies.skos.sheet_edits import SheetEdits, compare
from vocabularies.skos.sheet_stamps import Stamp, digests_of, total_of
from vocabularies.skos.spreadsheets import Sheet

_ALWAYS = [URI, ("notation", ""), BROADER, DEPRECATED, ("isReplacedBy", ""), USES, VERSION]
_IN_A_LANGUAGE = ("prefLabel", "altLabel", "definition")
_WIDTHS = {"uri": 44, "definition": 60, "notation": 14, "deprecated": 12, USES[0]: 14}


def sheet_download(vocabulary: Vocabulary, ending: str, *, candidates: bool = True) -> HttpResponseBase:
    listed = vocabulary.concepts.listed() if candidates else vocabulary.concepts.active()
    with snapshot():
        concepts = sorted(storage.load(listed).values(), key=lambda each: (key_of(each.label), each.uri))
        uses = dict(listed.values_list("uri", "uses"))
        newest = Concept.objects.aggregate(id=Max("id"))["id"] or 0
    table = [sheet_cells.cells_of(concept) for concept in concepts]
    digests = [digests_of(concept.uri, cells) for concept, cells in zip(concepts, table, strict=True)]
    total = total_of(digests)
    languages = {language for cells in table for name, language in cells if name == "prefLabel"}
    main = "" if "" in languages and "en" not in languages else "en"
    spans = dict.fromkeys([*_ALWAYS, *((name, main) for name in _IN_A_LANGUAGE)], 1)
    for concept, cells, own in zip(concepts, table, digests, strict=True):
        cells |= {
            URI: [concept.uri],
            USES: [str(uses[concept.uri])],
            VERSION: [str(Stamp(newest, total, own))],
        }
        if concept.unlabelled:
            cells[SHOWN] = [concept.label]
        for slot, texts in cells.items():
            cells[slot] = sheet_cells.written(slot, texts)
            spans[slot] = max(spans.get(slot, 1), len(cells[slot]))
    columns = [(slot, number) for slot in sheet_cells.in_order(spans) for number in range(spans[slot])]
    header = [sheet_cells.heading_of(slot, number + 1) for slot, number in columns]

    def cell(slot: Slot, texts: list[str]) -> str | int:
        if slot == USES:
            return int(texts[0])
        return sheet_cells.protected(texts[0], typed=ending == "xlsx") if texts else ""

    rows = ([cell(slot, cells.get(slot, [])[number:]) for slot, number in columns] for cells in table)
    if ending == "csv":
        return csv_download(f"{vocabulary.code}.csv", header, rows)
    widths = [_WIDTHS.get(name, 30) for (name, _), _ in columns]
    return xlsx_download(f"{vocabulary.code}.xlsx", header, rows, title="Concepts", widths=widths)


def edits_in(vocabulary: Vocabulary, sheet: Sheet) -> SheetEdits:
    concepts = vocabulary.concepts.all()
    current = storage.load(concepts)
    return compare(sheet, vocabulary.own_namespace(), current, dict(concepts.values_list("uri", "id")))


def as_version(vocabulary: Vocabulary, sheet: Sheet) -> Scheme:
    """An exported sheet as the vocabulary's next version, with a warning for each later change that it meets.

    A closed vocabulary becomes what the sheet says, so that an earlier sheet takes a version back.
    In an open one, only edited cells count.
    """
    edits = edits_in(vocabulary, sheet)
    sheet.refuse_if_faulty()
    notes = []
    for stale in edits.stale:
        if wins := stale.edited or vocabulary.closed:
            edits.take(stale)
        notes.append(f"{edits.describe(stale)} {'This version takes that back' if wins else 'That stays'}.")
    leaving = set(edits.deleted)
    if vocabulary.closed:
        newer = (
            {
                uri
                for uri, each in edits.current.items()
                if each.status == ACTIVE and not each.added_in_portal and not each.key
            }
            - edits.rows.keys()
            - leaving
        )
        notes += [
            f"{uri} is not in the sheet, and may be newer than it. This version removes it."
            for uri in sorted(newer)
        ]
        leaving |= newer
    elif edits.unclear:
        notes.append(edits.unclear)
    concepts = {
        uri: each for uri, each in edits.current.items() if each.status == ACTIVE and uri not in leaving
    }
    for uri, cells in edits.cells.items():
        concepts[uri] = with_cells(edits.current.get(uri) or ConceptData(uri, ""), cells)
    warnings = edits.warnings + abridged(notes, "changes since the export")
    return Scheme(**vocabulary.declared, concepts=concepts, warnings=warnings, edited=sorted(edits.cells))
