"""Recognises secrets in text, also where an address has encoded them."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import IO
from urllib.parse import parse_qsl, quote, quote_plus, unquote, unquote_plus, urlsplit

from kgportal.outbound.keys import is_doubtful

SHORTEST = 4
"""Anything shorter turns up in ordinary text by chance."""
SHORTEST_PART = 8
"""In an address, shorter parts are words such as `csv` rather than keys."""
LONGEST_WORD = 20
CHUNK = 1 << 20
BINARY = re.compile(rb"PK\x03\x04|\x1f\x8b|PAR1|\xd0\xcf\x11\xe0")
"""Archives, Parquet and workbooks, which any change would damage."""


def secrets_in(variables: Mapping[str, str]) -> dict[str, str]:
    """Each value, and each part of one that is a credential by itself, with its variable's name."""
    secrets = {}
    for name, value in variables.items():
        secrets[value] = name
        if scheme := re.fullmatch(r"(?:Bearer|Token|Basic) +(\S+)", value, re.IGNORECASE):
            secrets[scheme[1]] = name
        elif re.match(r"https?://[^\[\]/]+(/|$)", value, re.IGNORECASE):
            address = urlsplit(value)
            keys = [text for _, text in parse_qsl(address.query) if len(text) >= SHORTEST_PART]
            if password := address.password or address.username:
                keys.append(unquote(password))
            secrets.update(dict.fromkeys(keys, name))
    return secrets


def redact(text: str, secrets: Mapping[str, str]) -> str:
    """The text with `$NAME` in place of each secret."""
    names = {
        spelling: name
        for secret, name in secrets.items()
        if len(secret) >= SHORTEST
        for spelling in (secret, quote(secret), quote(secret, safe=""), quote_plus(secret))
    }
    if not names:
        return text
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(pattern, lambda match: f"${names[match[0]]}", text)


def blank_out(body: IO[bytes], keys: Mapping[str, str]) -> None:
    """Overwrite with asterisks each key that a server has repeated in a text, as next links often do."""
    patterns, longest = [], 0
    for key, name in keys.items():
        if len(key) < SHORTEST:
            continue
        # A key that might be a word or a number in the data counts only as a parameter's value.
        plain = len(key) < LONGEST_WORD and (key.isalpha() or key.isdigit())
        doubtful = plain or len(key) < SHORTEST_PART or is_doubtful(name)
        for spelling in {key, quote(key), quote(key, safe=""), quote_plus(key), key.replace("/", r"\/")}:
            text = re.escape(spelling.encode())
            patterns.append(rb"(?<==)%s(?![\w-])" % text if doubtful else text)
            longest = max(longest, len(spelling.encode()))
    body.seek(0)
    if patterns and not BINARY.match(body.read(4)):
        patterns.sort(key=len, reverse=True)
        pattern = re.compile(b"|".join(patterns))
        for start in range(0, body.seek(0, io.SEEK_END), CHUNK):
            body.seek(start)
            # With some overlap, for a key that lies across two chunks.
            for match in pattern.finditer(body.read(CHUNK + longest + 2)):
                if match.start() <= CHUNK:
                    body.seek(start + match.start())
                    body.write(b"*" * len(match[0]))
    body.seek(0)


def reveals(text: str, secrets: Iterable[str]) -> bool:
    readings = (text, unquote(text), unquote_plus(text), unquote(unquote(text)))
    return any(
        secret in reading if len(secret) >= SHORTEST else secret == reading
        for secret in secrets
        for reading in readings
    )
