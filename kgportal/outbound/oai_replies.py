"""Strict reading of OAI-PMH replies. A forgiving parser would take half a page for the end of the list."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime

from lxml import etree

from kgportal.outbound import OutboundError
from kgportal.outbound.replies import Reply

OAI = "{http://www.openarchives.org/OAI/2.0/}"
HINTS = {
    "cannotDisseminateFormat": " Check 'metadata_prefix'; every repository offers oai_dc.",
    "badArgument": " Check 'metadata_prefix' and 'set'.",
    "noSetHierarchy": " Leave out 'set'.",
}


@dataclass(frozen=True)
class Repository:
    keeps_deletions: bool
    has_seconds: bool


@dataclass(frozen=True)
class Record:
    identifier: str
    datestamp: str
    digest: str


@dataclass(frozen=True)
class Page:
    sent: datetime | None
    records: list[Record]
    token: str
    """Empty on the last page."""
    size: int | None = None
    """The repository's estimate of the whole list."""
    error: str | None = None
    """`noRecordsMatch` or `badResumptionToken`; the other errors are raised."""


def read_identify(reply: Reply) -> Repository:
    identify = _answer(_root(reply), "Identify", reply)
    return Repository(
        keeps_deletions=_text(identify, "deletedRecord") == "persistent",
        has_seconds="hh:mm:ss" in _text(identify, "granularity"),
    )


def read_page(reply: Reply) -> Page:
    root = _root(reply)
    sent = moment(_text(root, "responseDate"))
    codes = {error.get("code") for error in root.iterfind(f"{OAI}error")}
    if codes in ({"noRecordsMatch"}, {"badResumptionToken"}):
        return Page(sent, [], "", error=codes.pop())
    listing = _answer(root, "ListRecords", reply)
    records = [
        Record(
            _text(record, f"header/{OAI}identifier"),
            _text(record, f"header/{OAI}datestamp"),
            hashlib.blake2b(etree.tostring(record, with_tail=False), digest_size=8).hexdigest(),
        )
        for record in listing.iterfind(f"{OAI}record")
    ]
    token = listing.find(f"{OAI}resumptionToken")
    size = "" if token is None else token.get("completeListSize", "")
    return Page(sent, records, _text(listing, "resumptionToken"), int(size) if size.isdecimal() else None)


def moment(text: str) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        return None
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def _root(reply: Reply) -> etree._Element:
    # The body comes before the status, since some repositories send the protocol's errors with 422.
    try:
        root = etree.fromstring(reply.content, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        cause = f"is cut off or is not well-formed XML ({error.msg})"
    else:
        if root.tag == f"{OAI}OAI-PMH":
            return root
        cause = f"is not OAI-PMH 2.0: its root element is '{root.tag}'"
    reply.raise_for_status()
    if reply.is_web_page():
        cause = "is a web page, not OAI-PMH"
    raise OutboundError(f"The reply of {reply.server} {cause}.")


def _answer(root: etree._Element, verb: str, reply: Reply) -> etree._Element:
    for error in root.iterfind(f"{OAI}error"):
        code, words = error.get("code", "an error"), " ".join((error.text or "").split())[:300]
        quoted = f" ({words})" if words and reply.quotable else ""
        raise OutboundError(f"{reply.server} answered {code}{quoted}.{HINTS.get(code, '')}")
    reply.raise_for_status()
    answer = root.find(OAI + verb)
    if answer is None:
        raise OutboundError(f"The reply of {reply.server} holds neither {verb} nor an error.")
    return answer


def _text(element: etree._Element, path: str) -> str:
    return (element.findtext(OAI + path) or "").strip()
