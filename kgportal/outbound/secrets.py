"""Recognises secrets in text, also where an address has encoded them."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import parse_qsl, quote, quote_plus, unquote, unquote_plus, urlsplit

SHORTEST = 4
"""Anything shorter turns up in ordinary text by chance."""
SHORTEST_PART = 8
"""In an address, shorter parts are words such as `csv` rather than keys."""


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


def reveals(text: str, secrets: Iterable[str]) -> bool:
    readings = (text, unquote(text), unquote_plus(text), unquote(unquote(text)))
    return any(
        secret in reading if len(secret) >= SHORTEST else secret == reading
        for secret in secrets
        for reading in readings
    )
