"""Names of types, relations and properties, where a file system or a database cannot take every one."""

import re
from collections.abc import Iterable

from kgportal.files.names import UniqueNames

LONGEST_STEM = 70
"""In bytes. Three make up the name of an edges' file."""


def file_stem(name: str) -> str:
    """A name without the characters that are special to paths, shells or `neo4j-admin`'s file patterns."""
    plain = re.sub(r"[^\w-]+", "_", name).strip("_-")
    return plain.encode()[:LONGEST_STEM].decode(errors="ignore") or "unnamed"


def renamed(names: Iterable[str], forbidden: str, reserved: Iterable[str] = ()) -> dict[str, str]:
    """Each name as it can be written: itself, unless it is reserved or the pattern `forbidden` is in it."""
    names, reserved = sorted(set(names)), set(reserved)
    fit = {name for name in names if name not in reserved and not re.search(forbidden, name)}
    taken = UniqueNames(fit | reserved)
    return {name: name if name in fit else taken.new(re.sub(forbidden, "_", name)) for name in names}
