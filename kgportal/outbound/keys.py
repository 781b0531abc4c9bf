"""Recognises a credential by the name of the parameter or header that carries it."""

import re
from collections.abc import Callable
from urllib.parse import unquote_plus

MASK = "***"

# These match a name in lower case, without its punctuation.
KEY_NAME = re.compile(
    r".*(token|secret|password|passwd|passphrase|signature|credentials?|authorization|cookie)|pwd|jwt"
    r"|.*(api|app|application|access|auth|secret|private|subscription|consumer|ws|user|licen[cs]e|client"
    r"|developer|service|account|session|functions|registration)key"
)
POSITION_NAME = re.compile(r".*(page|paging|next|resumption|continuation|sync|cursor|scroll|delta)token")
DOUBTFUL_NAME = re.compile(r"x?(key|auth|pass|sig|appid|bearer|sessionid|accesscode|authcode)")
"""`key=title` names a column, and `auth=1` is a switch, so here the value has to look like a key too."""

PARAMETER = re.compile(r"(?<=[?&;])([^\s?&;#=/]+)=([^\s&#?;]+)")
"""A value ends at `;` and `?` too, so that the parameters of an address within an address are found."""
PASSWORD = re.compile(r"(://[^\s/:@]*:)([^\s/]+)@")


def is_key(name: str, value: str) -> bool:
    plain = _plain(name)
    if is_doubtful(name):
        is_word = bool(re.fullmatch(r"[a-z_.]{1,15}", value))
        return value == MASK or (len(value) >= 6 and not is_word)
    return bool(value and KEY_NAME.fullmatch(plain) and not POSITION_NAME.fullmatch(plain))


def is_doubtful(name: str) -> bool:
    return bool(DOUBTFUL_NAME.fullmatch(_plain(name)))


def replace_in_address(text: str, replace: Callable[[str, str], str]) -> str:
    """The text with `replace(name, key)` for each key in its addresses. A key is as the address spells it."""

    def parameter(match: re.Match[str]) -> str:
        name = unquote_plus(match[1])
        return f"{match[1]}={replace(name, match[2])}" if is_key(name, unquote_plus(match[2])) else match[0]

    text = PASSWORD.sub(lambda match: f"{match[1]}{replace('password', match[2])}@", text)
    return PARAMETER.sub(parameter, text)


def mask(text: str) -> str:
    return replace_in_address(text, lambda name, key: MASK)


def in_address(text: str) -> bool:
    return replace_in_address(text, lambda name, key: "") != text


def _plain(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())
