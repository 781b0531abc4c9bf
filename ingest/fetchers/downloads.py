"""One file from an address, unless it is unchanged."""

import tempfile
from email.message import Message
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from ingest import landing
from ingest.fetchers.base import FetchContext, Fetched
from ingest.fetchers.remote import land
from ingest.readers.registry import format_of
from kgportal.formats.rdf import syntaxes
from kgportal.outbound import OutboundError
from kgportal.outbound.addresses import parameters
from kgportal.outbound.client import Client
from kgportal.outbound.envelopes import sign_of_more
from kgportal.outbound.replies import Reply
from kgportal.outbound.secrets import reveals

MEDIA_TYPES = {
    **{syntax.media_types[0]: syntax.suffixes[0] for syntax in syntaxes.FORMATS.values()},
    "text/csv": ".csv",
    "application/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.ms-excel": ".xls",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.apache.parquet": ".parquet",
    "application/x-parquet": ".parquet",
    "application/json": ".json",
    "text/json": ".json",
    "application/jsonl": ".jsonl",
    "application/x-ndjson": ".jsonl",
    "application/yaml": ".yaml",
    "application/x-yaml": ".yaml",
    "text/yaml": ".yaml",
    "text/markdown": ".md",
    "application/xml": ".xml",
    "text/xml": ".xml",
    "application/zip": ".zip",
    "application/x-zip-compressed": ".zip",
    "application/gzip": ".gz",
    "application/x-gzip": ".gz",
}
CONDITIONS = {"etag": "If-None-Match", "last_modified": "If-Modified-Since"}
CHECKED = "checked"


def download(client: Client, url: str, context: FetchContext, *, single_page: bool = False) -> Fetched:
    """`single_page` says that the reply is all that is wanted, even if it announces more."""
    previous = context.previous
    # A file that was never searched for signs of more may be a first page, whatever a 304 says.
    known = (
        previous.state if previous and CHECKED in previous.state and landing.retain(previous.files) else {}
    )
    conditions = {header: known[key] for key, header in CONDITIONS.items() if key in known}
    context.tick("Downloading")
    with tempfile.TemporaryFile() as body:
        reply = client.get(url, headers=conditions, into=body, check=False)
        if previous and conditions and reply.status == 304:
            return previous
        reply.raise_for_status()
        _check_whole(reply)
        if not single_page and (sign := sign_of_more(reply)):
            raise OutboundError(
                f"{reply.server} sent only a part of a list: {sign}. Set 'paging' to fetch the rest. "
                "If this reply is all that you want, give 'paging' the style 'single'."
            )
        landed = land(client, _name(url, reply, context), reply)
    validators = _validators(reply, context)
    return Fetched([landed], state=validators | {CHECKED: True} if validators else {})


def _check_whole(reply: Reply) -> None:
    if reply.status in (202, 204):
        raise OutboundError(f"{reply.summary()} instead of sending the file.")
    meant = urlsplit(reply.url).path.lower().endswith(".xhtml")
    if reply.media_type == "text/html" and reply.is_web_page() and not meant:
        raise OutboundError(
            f"{reply.server} sent a web page, such as a sign-in form or a preview, instead of data. "
            "Use the address of the file itself."
        )


def _validators(reply: Reply, context: FetchContext) -> dict[str, str]:
    found = {"etag": reply.headers.get("ETag")}
    modified, sent = reply.date("Last-Modified"), reply.date("Date")
    # A file that was changed within this very second could change again under the same date.
    if modified and (sent is None or modified < sent):
        found["last_modified"] = reply.headers["Last-Modified"]
    return {key: text for key, text in found.items() if text and not reveals(text, context.secrets)}


def _name(url: str, reply: Reply, context: FetchContext) -> str:
    """The address's file name, with an ending that tells the format.

    The server's name for the file gives only the ending: it often holds a date, and may hold a secret.
    """
    path = urlsplit(url).path
    name = "".join(filter(str.isprintable, PurePosixPath(unquote(path)).name))[-200:]
    from_variable = any(secret.lower().startswith(("http://", "https://")) for secret in context.secrets)
    if from_variable or not name or reveals(name, context.secrets):
        name = "download" + _ending(url)
    if not _ending(name):
        name += _announced_ending(url, reply)
    # A server that labels a gzip file as a content encoding has had it unpacked on the way.
    if name.lower().endswith(".gz") and reply.head(2) != b"\x1f\x8b":
        name = name[:-3]
    return name


def _announced_ending(url: str, reply: Reply) -> str:
    disposition = Message()
    disposition["Content-Disposition"] = reply.headers.get("Content-Disposition", "")
    subtype = reply.media_type.rpartition("+")[2]
    return (
        _ending(disposition.get_filename(""))
        or _ending(reply.url)
        or MEDIA_TYPES.get(reply.media_type)
        or MEDIA_TYPES.get(f"application/{subtype}")
        or _ending(f"file.{parameters(url).get('format', '')}")
    )


def _ending(name: str) -> str:
    """The ending of a file's name or address, such as `.csv` or `.csv.gz`, if it is a known one."""
    path = PurePosixPath((urlsplit(name).path if name.startswith(("http://", "https://")) else name).lower())
    if path.suffix == ".gz":
        return _ending(path.stem) + ".gz"
    return path.suffix if path.suffix == ".zip" or format_of(path.name) else ""
