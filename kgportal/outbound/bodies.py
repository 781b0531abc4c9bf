"""Undoes a reply's content encoding. Unlike httpx, in bounded steps, and noticing an early end."""

import zlib
from collections.abc import Iterable, Iterator

STEP = 1 << 20
GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
COMPRESSED = {"gzip", "x-gzip", "deflate"}


class BadBodyError(Exception):
    pass


def decoded(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    encoding = encoding.strip().lower()
    if encoding in COMPRESSED:
        return _inflated(chunks)
    if encoding in ("br", "zstd", "compress") or "," in encoding:
        raise BadBodyError(f"it is compressed with '{encoding}', which was not asked for")
    # Some servers put a character set in this header; their bytes are plain.
    return iter(chunks)


def _inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(GZIP_OR_ZLIB)
    for chunk in chunks:
        while chunk:
            if inflater.eof:
                inflater = zlib.decompressobj(GZIP_OR_ZLIB)
            try:
                yield inflater.decompress(chunk, STEP)
            except zlib.error as error:
                raise BadBodyError("its compressed data is damaged") from error
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    yield inflater.flush()
    if not inflater.eof:
        raise BadBodyError("its compressed data is cut off")
