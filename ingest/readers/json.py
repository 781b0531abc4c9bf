"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from ingest.readers.base import BATCH_SIZE, BadRecord, Reader, Reading, batch_of
from ingest.readers.objects import Objects, object_batches, select
from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError
from kgportal.formats.json_text import DECODER
from kgportal.formats.text import decode, open_text


def parse_json(text: str) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        advice = " If each line is a row, set read.format to jsonl." * (error.msg == "Extra data")
        cause = "It ends too early" if error.pos >= len(text.rstrip()) else error.msg.removesuffix(" at")
        if text[error.pos : error.pos + 1] in ("]", "}") and text[: error.pos].rstrip().endswith(","):
            cause = "A comma stands before the closing bracket"
        elif text.startswith(("//", "/*", "#"), error.pos):
            cause = "It cannot hold comments"
        place = f"line {error.lineno}, column {error.colno}"
        raise PlaceError(place, f"This is not valid JSON. {cause}.{advice}") from error
    except ValueError as error:
        raise PortalError("A number has too many digits.") from error


class JsonReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        document = parse_json(decode(stream.read(), self.spec.encoding))
        yield from object_batches(name, select(document, self.spec.records))


class JsonLinesReader(Reader):
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        items: list[Any] = []
        rows: list[int] = []
        good = bad = 0
        with open_text(stream, self.spec.encoding) as lines:
            for number, line in enumerate(lines, 1):
                # A byte order mark inside the file is left from joining files.
                if not (text := line.lstrip("\ufeff").strip()):
                    continue
                try:
                    found = self._rows_in(text)
                except PortalError as error:
                    bad += 1
                    yield BadRecord(name, number, str(error))
                    continue
                good += 1
                items += found
                rows += [number] * len(found)
                if len(items) >= BATCH_SIZE:
                    yield batch_of(Objects(items), name, rows)
                    items, rows = [], []
        if bad > 1 and not good:
            raise PortalError("No line is a JSON row. If the file is one document, set read.format to json.")
        if items:
            yield batch_of(Objects(items), name, rows)

    def _rows_in(self, line: str) -> list[Any]:
        try:
            document = DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise PortalError(f"The line is not valid JSON ({cause}).") from error
        if not isinstance(document, dict | list):
            raise PortalError("The line is a single value, not an object.")
        found = select(document, self.spec.records) if self.spec.records else [document]
        return [item for item in found if item is not None]
