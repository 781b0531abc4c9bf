"""A file, a folder or a glob on the server."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from django.conf import settings

from ingest import landing
from ingest.fetchers.base import FetchContext, Fetched, Fetcher
from ingest.fetchers.spec import FetchSpec
from ingest.readers.exclusion import excluded
from kgportal.errors import PortalError, did_you_mean

WILDCARD = re.compile(r"[*?\[]")


class FileFetcher(Fetcher):
    def check(self, spec: FetchSpec, context: FetchContext) -> list[str]:
        return Search(spec, context).run().problems

    def fetch(self, spec: FetchSpec, context: FetchContext) -> Fetched:
        found = Search(spec, context).run()
        if found.problems:
            raise PortalError("\n".join(found.problems))
        files, sizes = [], {file.size for file in context.previous.files} if context.previous else set()
        for name, path in sorted(found.files.items()):
            context.tick(f"Copying {name}")
            try:
                with path.open("rb") as stream:
                    files.append(landing.keep(name, stream, likely_new=path.stat().st_size not in sizes))
            except OSError as error:
                raise PortalError(f"'{name}' could not be copied: {error.strerror}.") from error
        return Fetched(files, skipped=sorted(found.skipped), separate=found.several)


@dataclass
class Search:
    """Finds the files that `file` names. Unlike `glob`, it reports what it cannot or may not read."""

    spec: FetchSpec
    context: FetchContext
    files: dict[str, Path] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    several: bool = False

    def __post_init__(self) -> None:
        self.written: str = self.spec.options
        self.allowed = [_real(Path(folder)) for folder in settings.KGPORTAL_ALLOWED_FOLDERS]

    def run(self) -> "Search":
        try:
            self._search()
        except OSError as error:
            self.problems.append(f"'{self.written}' cannot be read: {error.strerror}.")
        return self

    def _search(self) -> None:
        base, pattern = _split(self._start())
        # Asked first, so that the answer does not tell what exists outside the allowed folders.
        if not self._may_read(base):
            self.problems.append(
                f"'{self.written}' is not in a folder that sources may read. Upload the file, or ask the "
                "operator to add its folder to KGPORTAL_ALLOWED_FOLDERS."
            )
        elif not base.exists():
            listed = base.parent.is_dir() and self._may_read(base.parent)
            hint = did_you_mean(base.name, (path.name for path in base.parent.iterdir())) if listed else ""
            self.problems.append(f"There is no file or folder '{self.written}'.{hint}")
        elif not pattern and not base.is_dir():
            self._take(base.name, base)
        else:
            self.several = True
            for name, path in self._walk(base, "", pattern or ["**"], frozenset()):
                self._take(name, path)
        if not self.files and not self.problems:
            reason = f": all {len(self.skipped)} are hidden or excluded" if self.skipped else ""
            self.problems.append(f"'{self.written}' matches no file{reason}.")

    def _start(self) -> Path:
        if self.context.trusted:
            return (self.context.folder or Path.cwd()) / os.path.expanduser(self.written)  # noqa: PTH111
        return (self.context.folder or next(iter(self.allowed), Path.cwd())) / self.written

    def _may_read(self, path: Path) -> bool:
        return self.context.trusted or any(_real(path).is_relative_to(folder) for folder in self.allowed)

    def _walk(
        self, folder: Path, prefix: str, pattern: list[str], above: frozenset[Path]
    ) -> Iterator[tuple[str, Path]]:
        head, *rest = pattern
        if head == "**" and rest:
            yield from self._walk(folder, prefix, rest, above)
        above |= {_real(folder)}
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            self.problems.append(f"The folder '{prefix or self.written}' cannot be read: {error.strerror}.")
            return
        for path in paths:
            if path.name != head and not fnmatchcase(path.name, head):
                continue
            name = prefix + path.name
            hidden = path.name.startswith(".") and not head.startswith(".")
            below = pattern if head == "**" else rest
            if not path.is_dir():
                if hidden and not rest:
                    self.skipped.add(_printable(name))
                elif not rest:
                    yield name, path
            elif below and _real(path) not in above:
                if hidden:
                    self.skipped.add(_printable(f"{name}/"))
                elif self._may_read(path) and os.access(path, os.R_OK):
                    yield from self._walk(path, f"{name}/", below, above)
                else:
                    yield name, path

    def _take(self, name: str, path: Path) -> None:
        name = _printable(name)
        if self.several and excluded(name, self.spec.exclude):
            self.skipped.add(name)
        elif not self._may_read(path):
            self.problems.append(f"'{name}' is a link that leads out of the folders that sources may read.")
        elif not os.access(path, os.R_OK):
            self.problems.append(f"'{name}' cannot be read: it is a broken link, or permission is denied.")
        elif not path.is_file():
            self.problems.append(f"'{name}' is not a regular file.")
        else:
            self.files[name] = _real(path)


def _split(path: Path) -> tuple[Path, list[str]]:
    """The plain start of a path, and the rest as a pattern. A name that exists is never a pattern."""
    for index, part in enumerate(path.parts):
        if WILDCARD.search(part) and not os.path.lexists(Path(*path.parts[: index + 1])):
            return Path(*path.parts[:index]), list(path.parts[index:])
    return path, []


def _real(path: Path) -> Path:
    # `Path.resolve` raises on a loop of links before Python 3.13.
    return Path(os.path.realpath(path))


def _printable(name: str) -> str:
    """A file name that can be stored even if the file system's bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
