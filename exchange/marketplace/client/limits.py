"""What a Marketplace can store. It refuses a whole item for one text or value that is outside these."""

import re
from urllib.parse import quote, urlsplit

from kgportal.errors import PortalError

LONGEST_ID = 255
LONGEST_TEXT = {"label": 1024, "description": 4096}
LONGEST_VALUE = 2048
"""The limit for addresses too."""

_SCHEMES = {"http", "https", "ftp", "file", "jar", "mailto"}
"""Those that Java's URL class knows."""
_ADDRESS = re.compile(r"([^:]*:(?://[^/?#]*)?)([^?#]*)([^#]*)(#?)(.*)", re.DOTALL)
_NEVER_IN_AN_ADDRESS = r'%(?![0-9A-Fa-f]{2})|[\s\x00-\x1f\x7f-\x9f"<>\\^`{|}#]'
_SPELLINGS = {
    "int": ("a whole number", r"[+-]?\d+"),
    "float": ("a number", r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"),
    "boolean": ("true or false", r"TRUE|FALSE|NULL"),
    "date": ("a date with its day", r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?[+-]\d{4}"),
}


def shortened(name: str, text: str) -> str:
    """A label or a description, ending in an ellipsis if it had to be cut."""
    longest = LONGEST_TEXT[name]
    if name == "description" and re.search(r"</?[A-Za-z][^<>]*>", text):
        # The Marketplace turns HTML into Markdown, which puts a backslash before each of these.
        longest -= min(len(re.findall(r"[\\*~^&\[\]|`_]", text[:longest])), longest // 2)
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def spelled(type: str, text: str) -> str:
    """A value as a property of that type takes it. Raises with the reason if there is no such spelling."""
    if type == "url":
        text = _address(text)
    elif type == "boolean":
        text = text.upper()
    elif type == "date" and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        text += "T00:00:00+0000"
    if type in _SPELLINGS and not re.fullmatch(_SPELLINGS[type][1], text):
        raise PortalError(f"the Marketplace takes only {_SPELLINGS[type][0]}")
    if len(text) > LONGEST_VALUE:
        raise PortalError(f"the Marketplace takes at most {LONGEST_VALUE:,} characters")
    return text


def _address(text: str) -> str:
    """Percent-encodes only what Java's URI parser refuses, so a sound address goes as it is."""
    try:
        split = urlsplit(text)
        sound = split.scheme in _SCHEMES and split.port != 0
    except ValueError:
        sound = False
    if not sound or not (parts := _ADDRESS.fullmatch(text)):
        raise PortalError("the Marketplace takes only a web, FTP or mail address")
    origin, path, query, mark, fragment = parts.groups()
    path = path.replace("[", "%5B").replace("]", "%5D")
    return mark.join(
        re.sub(_NEVER_IN_AN_ADDRESS, lambda found: quote(found[0]), part)
        for part in (origin + path + query, fragment)
    )
