"""Triples as lines of canonical N-Triples, which are far cheaper to compare and pass on than objects."""

from collections.abc import Iterable
from io import BytesIO

from pyoxigraph import RdfFormat, Triple, serialize

END = b" .\n"


def lines_of(triples: Iterable[Triple]) -> list[bytes]:
    return BytesIO(serialize(triples, format=RdfFormat.N_TRIPLES) or b"").readlines()


def terms_of(line: bytes) -> list[bytes]:
    return line[: -len(END)].split(b" ", 2)


def is_ground(line: bytes) -> bool:
    """Whether a triple has no blank node or triple term, so that the store can find it by its text."""
    if b"_:" not in line and b"<<(" not in line:
        return True
    subject, _, object = terms_of(line)
    return not (subject.startswith(b"_:") or object.startswith((b"_:", b"<<(")))


def in_graph(triples: bytes, graph: str) -> bytes:
    """As N-Quads. Line breaks in literals are escaped, so only the ends of lines match."""
    return triples.replace(END, f" <{graph}>".encode() + END)
