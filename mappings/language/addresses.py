"""Web addresses as people write them. A ConversionError carries the reason for refusing one."""

import re
from urllib.parse import quote, urlsplit

from mappings.language.errors import ConversionError

_BARE_HOST = re.compile(r"(?:[^\W_][\w-]*\.)+(?P<ending>[^\W\d_]{2,})(?::\d+)?(?P<rest>[/?#]\S*)?")
_DOI = re.compile(r"(?:doi(?:: ?| )|info:doi/|urn:doi:)?(10\.\d{4,9}(?:\.\d+)*/\S+)", re.IGNORECASE)
_RESOLVED_DOI = re.compile(r"(https?://(?:dx\.|www\.)?doi\.org/)(10\.\S+)", re.IGNORECASE)
_PATH_MARKS = "/:@!$&'()*+,;="
"""What RFC 3986 lets a path hold unescaped, besides letters, digits and `-._~`."""

_START = r"(?:(?:https?|ftps?)://|www\.|doi:|10\.\d{4,9}/)"
# After a slash or an equals sign, an address is part of the first, as in a web archive or a redirection.
_ANOTHER = re.compile(rf"[\s|;,、，；][<\"'(\[]?{_START}", re.IGNORECASE)
_GLUED = re.compile(r"(?:(?<=[^\W_])|(?<=[+&])|(?<=://))https?://", re.IGNORECASE)
_ANOTHER_HOST = re.compile(r"[\s;,|]((?:[^\W_][\w-]*\.)+[^\W\d_]{2,})(?=[/\s;,|]|$)")
_LISTED_HOST = re.compile(r"(?:[;,|]|\s(?:and|or))\s+(?:mailto:|(?:[^\W_][\w-]*\.)+([^\W\d_]{2,})(?![\w.]))")
_REMARK = re.compile(r"\s[(\[][^()\[\]]*[^\W\d_]{3}[^()\[\]]*[)\]]\.?$")

_GENERIC_ENDINGS = (
    "academy aero agency app art asia bayern berlin bio biz blog bzh cat center city cloud club college com",
    "community company coop cymru design dev digital earth eco edu education email eus events example",
    "foundation gal gallery global gov group health info institute int jobs link live london media mil mobi",
    "museum name net network news ngo nrw one online org page paris pro pub research school science scot",
    "services shop site social software space store studio swiss systems team tech tools travel university",
    "wales website wien wiki work world xyz zone",
)
_GENERIC = frozenset(" ".join(_GENERIC_ENDINGS).split())
_SHORT_FILE_ENDINGS = "cs db gz hs jl js md nb nc nq nt pq ps py rb rq sh so ts xz"
"""Other endings of two letters are taken for a country's."""


def to_url(text: str) -> str:
    address = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    if _REMARK.search(address):
        raise ConversionError(
            f"'{text}' is a web address with a remark after it.", "Use the step extract to take the address."
        )
    if _holds_several(address):
        raise ConversionError(f"'{text}' is more than one web address.", "Use split to part them.")
    if bare := _BARE_HOST.fullmatch(address.removeprefix("//")):
        if not (address.startswith("//") or _is_host(bare[0], bare["ending"], bare["rest"] or "")):
            raise ConversionError(
                f"'{text}' is not a web address: it may be a file's name.",
                "Use prefix to put the rest of the address before it.",
            )
        address = f"https://{bare[0]}"
    if doi := _DOI.fullmatch(address):
        address = f"https://doi.org/{_escaped(doi[1])}"
    elif (doi := _RESOLVED_DOI.fullmatch(address)) and re.search(r"[<>]|;\d-#$", address):
        # Brackets, or the check character of a SICI, show that the DOI's `#` starts no fragment.
        address = doi[1] + _escaped(doi[2])
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https", "ftp", "ftps") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not address.isprintable() or re.search(r'[ <>"\\|,;]', parts.netloc.rpartition("@")[2]):
        raise ConversionError(f"'{text}' is not a web address.")
    rest = re.sub('[ <>"]', lambda mark: quote(mark[0]), address[len(parts.scheme) :])
    return parts.scheme + rest


def _holds_several(address: str) -> bool:
    address = re.sub("^doi ", "", address, flags=re.IGNORECASE)
    if _ANOTHER.search(address) or _GLUED.search(address.partition("?")[0]):
        return True
    if any(not found[1] or _is_host("", found[1], "") for found in _LISTED_HOST.finditer(address)):
        return True
    hosts = (found[1] for found in _ANOTHER_HOST.finditer(address.partition("?")[0]))
    return any(host.rpartition(".")[2].lower() in ("com", "edu", "eu", "gov", "net", "org") for host in hosts)


def _is_host(address: str, ending: str, rest: str) -> bool:
    """Whether a text without a scheme starts with a host, as `example.org` does and `scan.tif` does not."""
    ending = ending.lower()
    if address.lower().startswith("www.") or rest.startswith("/") or not ending.isascii():
        return True
    if "_" in address.removesuffix(rest):
        return False
    return ending in _GENERIC or (len(ending) == 2 and ending not in _SHORT_FILE_ENDINGS.split())


def _escaped(doi: str) -> str:
    """Escapes that it has already, as when it was cut from an address, are kept."""
    return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", doi), safe=_PATH_MARKS + "%")
