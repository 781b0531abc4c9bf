"""Taking in files: onto disk, within the size limit, and through the parser."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from exchange.named_graphs.submitted_files import RdfFile
from kgportal.errors import PortalError


class Upload(NamedTuple):
    name: str
    """Empty for a request's body."""
    stream: IO[bytes]
    media_type: str = ""
    size: int = 0
    """What the request announced, if it did."""

    @classmethod
    def of(cls, file: UploadedFile) -> "Upload":
        return cls(file.name or "", file, file.content_type or "")


@contextmanager
def received(uploads: Sequence[Upload], graph: str) -> Iterator[list[RdfFile]]:
    """Save and parse uploads. If any is invalid, one error lists the problems of all."""
    with TemporaryDirectory(prefix="kgportal-") as folder:
        files, problems = [], []
        for number, upload in enumerate(uploads):
            original, triples = Path(folder, str(number)), Path(folder, f"{number}.nt")
            try:
                _copy(upload, original)
                files.append(RdfFile.convert(upload.name, original, upload.media_type, graph, triples))
            except PortalError as error:
                problems.append(str(error).replace("\0", "\\0"))
        if problems:
            raise PortalError("\n".join(problems))
        yield files


def _copy(upload: Upload, target: Path) -> None:
    limit = settings.KGPORTAL_SUBMISSION_MAX_MB
    with target.open("wb") as copy:
        while chunk := upload.stream.read(1 << 20):
            copy.write(chunk)
            if copy.tell() > limit << 20:
                raise PortalError(
                    f"{upload.name or 'The body'} is larger than {limit:,} MB. Send it in parts."
                )
        # Cut off at the end of a line, N-Triples would still parse.
        if copy.tell() < upload.size:
            raise PortalError(f"The body ends after {copy.tell():,} of its {upload.size:,} bytes.")
