"""The first rows of a draft's input."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from ingest import landing
from ingest.fetchers import dispatch
from ingest.fetchers.base import Fetched
from ingest.fetchers.spec import FetchSpec
from ingest.mapped_input import input_files
from ingest.readers.base import SHEET_MARK, Batch, Reading
from ingest.readers.files import read, reason_to_skip
from ingest.readers.registry import format_of
from ingest.readers.relative_iris import with_base
from ingest.readers.spec import ReadSpec
from kgportal.formats.archives import InputFile
from kgportal.formats.documents import Document
from projects.models.drafts import Draft
from projects.sources.checks import context_for
from projects.wizard.read_options import Proposal, propose

MOST_ROWS = 5_000
FIRST_PAGES = 3


@dataclass
class Sample:
    batches: list[Batch] = field(default_factory=list)
    notes: list[Reading] = field(default_factory=list)
    """Rejected rows, broken files and remarks."""
    whole: bool = True
    """Whether the input has no more."""
    several_files: bool = False
    """Whether the input is a folder, an archive or several files, other than the pages of one list."""

    @property
    def size(self) -> int:
        return sum(len(batch.records) for batch in self.batches)


def fetched_for(draft: Draft) -> Fetched:
    """The files that the draft has, else those of its source's last run, else new ones."""
    spec = Document(draft.definition.get("fetch", {})).read_as(FetchSpec)
    published = draft.source.published if draft.source else None
    same = published and published.fetch == spec.model_dump(exclude_defaults=True)
    # A file on the server is cheap to read again, and is often edited between two tries.
    earlier = published.landing if published and same and spec.kind != "file" else None
    for kept in filter(None, (draft.landing, earlier)):
        fetched = Fetched.from_json(kept)
        if landing.retain(fetched.files):
            break
    else:
        fetched = dispatch.fetch(spec, replace(context_for(spec, draft.source), first_pages=FIRST_PAGES))
    draft.landing = asdict(replace(fetched, state={}))
    return fetched


def reading_options(draft: Draft, fetched: Fetched) -> ReadSpec:
    return Document(fetched.read | draft.definition.get("read", {})).read_as(ReadSpec)


def proposal_for(fetched: Fetched, spec: ReadSpec) -> Proposal:
    return propose(_first_usable(fetched), spec) if fetched.files else Proposal()


def _first_usable(fetched: Fetched) -> InputFile:
    files = input_files(fetched)
    return next(
        (file for file in files if format_of(file.name) and not reason_to_skip(file.name, ())), files[0]
    )


def proposed_options(fetched: Fetched) -> dict[str, Any]:
    """What `read` needs for the files to give their likeliest rows."""
    proposal = proposal_for(fetched, ReadSpec())
    if fetched.read:
        return {"namespaces": proposal.namespaces} if proposal.namespaces else {}
    if any(path.endswith(":ListRecords/oai:record") for path, _ in proposal.records):
        return {"format": "oai-pmh", "namespaces": proposal.namespaces}
    named = fetched.separate or all(
        format_of(f.name) or f.name.lower().endswith(".zip") for f in fetched.files
    )
    # In a folder of documents, each is usually one row, whatever lists it holds.
    one_each = len(fetched.files) > 1 and proposal.records and proposal.records[-1] == ("", 1)
    few = one_each and proposal.records[0][1] < 20
    options = {
        "format": None if named else proposal.format or "csv",
        "records": proposal.records[0][0] if proposal.records and not few else None,
        "namespaces": proposal.namespaces,
        "sheet": proposal.sheets[0] if len(proposal.sheets) > 1 and not _spans_sheets(fetched) else None,
    }
    return {key: value for key, value in options.items() if value}


def _spans_sheets(fetched: Fetched) -> bool:
    """Whether a workbook's likeliest table goes on in other sheets, which naming one would leave out."""
    readings = read([_first_usable(fetched)], ReadSpec(format="xlsx"), separate=True)
    names = {name for reading in readings if isinstance(reading, Batch) for name in reading.files}
    return any(name.rpartition(SHEET_MARK)[0] in names for name in names)


def has_every_page(fetch: FetchSpec, fetched: Fetched) -> bool:
    return not (_is_paged(fetch) and len(fetched.files) == FIRST_PAGES)


def _is_paged(fetch: FetchSpec) -> bool:
    return fetch.paging is not None or fetch.oai_pmh is not None


def sample_of(draft: Draft, expected: list[str]) -> Sample:
    fetched, fetch = fetched_for(draft), FetchSpec.model_validate(draft.definition["fetch"])
    is_archive = any(file.name.lower().endswith(".zip") for file in fetched.files)
    several = fetched.separate or len(fetched.files) > 1 or is_archive
    sample = Sample(whole=has_every_page(fetch, fetched), several_files=several and not _is_paged(fetch))
    readings = read(
        input_files(fetched),
        with_base(reading_options(draft, fetched), draft.name),
        expected=expected,
        every_column=True,
        separate=fetched.separate,
        exclude=fetch.exclude,
    )
    for reading in readings:
        if not isinstance(reading, Batch):
            sample.notes.append(reading)
            continue
        room = MOST_ROWS - sample.size
        if len(reading.records) > room:
            sample.batches.append(reading.take(np.arange(room)))
            sample.whole = False
            break
        sample.batches.append(reading)
    return sample
