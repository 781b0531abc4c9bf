"""Which files a source's `exclude` patterns leave out."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def excluded(name: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches the path, the file's name, or a folder above it."""
    parts = name.split("/")
    stretches = ["/".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end)]
    for written in patterns:
        pattern = written.removeprefix("./").rstrip("/")
        # `**/` also stands for no folder at all.
        for variant in {pattern, pattern.replace("**/", "")}:
            if any(stretch == variant or fnmatchcase(stretch, variant) for stretch in stretches):
                return True
    return False
