import io
import zipfile
from dataclasses import dataclass

from ingest.readers.base import BadRecord, Batch, BrokenFile, Remark
from ingest.readers.files import read
from ingest.readers.spec import ReadSpec
from kgportal.formats.archives import InputFile


def input_file(name, data):
    return InputFile(name, lambda: io.BytesIO(data.encode() if isinstance(data, str) else data))


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def pairs(values):
    return None if values is None else list(values.items())


@dataclass
class Result:
    batches: list
    bad: list
    broken: list
    remarks: list

    @property
    def records(self):
        [batch] = self.batches
        return batch.records

    @property
    def rows(self):
        return [row for batch in self.batches for row in batch.rows.tolist()]

    @property
    def files(self):
        return [file for batch in self.batches for file in batch.files]

    def column(self, name):
        found = (batch.records.values(name) for batch in self.batches)
        return [value for values in found if values is not None for value in values]

    def table(self):
        """Each record's trimmed values, by lower-case column."""
        table = []
        for batch in self.batches:
            records = [{} for _ in batch.rows]
            for name in batch.records.columns():
                for position, value in batch.records.values(name).items():
                    records[position].setdefault(name.lower(), []).append(value.strip())
            table += records
        return table


def read_files(files, *, spec=None, **options):
    readings = list(read([input_file(*file) for file in files.items()], ReadSpec(**spec or {}), **options))
    return Result(
        *([r for r in readings if isinstance(r, kind)] for kind in (Batch, BadRecord, BrokenFile, Remark))
    )


def read_file(name, data, *, expected=(), **spec):
    return read_files({name: data}, spec=spec, expected=expected)
