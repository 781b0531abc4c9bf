"""What a reply says around its rows: where they are, how many there are, and whether more follow."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import jmespath
from lxml import etree

from kgportal.formats.text import opening
from kgportal.outbound.addresses import parameters
from kgportal.outbound.oai_replies import OAI
from kgportal.outbound.replies import Reply

LARGEST_PAGE = 64 << 20
"""A larger reply is a file rather than a page, and is not parsed just to look at its envelope."""
ATOM = "{http://www.w3.org/2005/Atom}"

# These match a key in lower case, without its punctuation.
LISTS = re.compile(r"results?|items|data|records|hits|message")
ABOUT_THE_LIST = re.compile(
    r"meta(data)?|pagination|paging|page(info)?|info|links?|cursors?|(hydra)?view|next"
)
TOTAL = re.compile(
    r"(hydra)?total(count|results?|items|elements|records|hits|size|entries|rows)?"
    r"|hitcount|numfound|n?hits|nbhits|numbermatched|odatacount"
)
COUNT = re.compile(r"(results?|records?|items?)?count")
"""The number of all rows in some APIs, and of those on the page in others."""
PAGE_COUNT = re.compile(r"(total|nb|num)pages|pagecount|lastpage")
NEXT = re.compile(
    r"(odata|hydra)?next(page|records)?(link|url|uri|token|cursor|cursormark|offset)?|continuationtoken"
)
MORE = re.compile(r"has(more|next)(page|results)?|(is)?truncated|exceededtransferlimit")
END = re.compile(r"endofrecords|islast(page)?")


def members(value: Any, prefix: str = "", depth: int = 3) -> Iterator[tuple[str, Any]]:
    """What nested objects hold, each with its JMESPath."""
    if isinstance(value, dict) and depth:
        for key, member in islice(value.items(), 100):
            path = prefix + _step(key)
            yield path, member
            yield from members(member, f"{path}.", depth - 1)


def find_list(document: Any) -> str | None:
    """The JMESPath of a page's rows, unless that is unclear."""
    if isinstance(document, list):
        return "@"
    paths = [path for path, value in members(document) if isinstance(value, list) and path != "errors"]
    if len(paths) > 1:
        paths = [path for path in paths if all(map(LISTS.fullmatch, path.split(".")))]
    return paths[0] if len(paths) == 1 else None


def find_total(document: Any, list_at: str, listed: int) -> str | None:
    """Where a first page with `listed` rows seems to give the number of all rows."""
    totals = {
        path: int(value)
        for path, name, value in _envelope(document, [list_at])
        if _is_count(value) and (TOTAL.fullmatch(name) or (COUNT.fullmatch(name) and int(value) > listed))
    }
    path = max(totals, key=totals.__getitem__, default=None)
    return path if path and totals[path] >= listed else None


def is_incomplete(document: Any) -> bool:
    """GitHub's search and Elasticsearch give what they found before a time-out, and say so."""
    return isinstance(document, dict) and any(
        document.get(key) is True for key in ("incomplete_results", "timed_out")
    )


def sign_of_more(reply: Reply) -> str | None:
    """How a reply shows that it is only a part of a list, in words."""
    if reply.link("next"):
        return "its Link header leads to a next page, as for the style 'link_header'"
    if reply.body.seek(0, io.SEEK_END) > LARGEST_PAGE:
        return None
    start = opening(reply.head(512))[:1]
    totals = [reply.headers.get(header, "") for header in ("X-Total-Count", "X-Total", "X-WP-Total")]
    total = next(filter(_is_count, totals), None)
    # What is malformed is for the reader to report.
    with suppress(ValueError, RecursionError, etree.XMLSyntaxError):
        if start == "{":
            return _sign_in_json(json.loads(reply.content))
        if start == "[":
            return _sign_in_list(json.loads(reply.content), total)
        if start == "<":
            return _sign_in_xml(reply)
    return None


def _sign_in_list(document: list[Any], total: str | None) -> str | None:
    match document:
        case [dict() as about, list() as records]:  # As the World Bank's API has it.
            return _sign_in_json(about | {"records": records})
        case _ if total and len(document) < int(total):
            return f"it holds {len(document):,} rows, and a header gives {int(total):,}"
    return None


def _sign_in_json(document: dict[str, Any]) -> str | None:
    if is_incomplete(document):
        return "it says that its results are incomplete"
    lists = {path: value for path, value in members(document) if isinstance(value, list)}
    if list_at := find_list(document):
        lists = {list_at: lists[list_at]}
    # Beside a list of plain values, such as tags, `count` and `next` are a single row's own fields.
    if not any(not items or isinstance(items[0], dict | list) for items in lists.values()):
        return None
    listed = sum(map(len, lists.values()))
    complete = False
    for path in lists:
        if total_at := find_total(document, path, listed):
            if (total := int(jmespath.search(total_at, document))) > listed:
                return f"it holds {listed:,} rows, and gives {total:,} at '{total_at}'"
            complete = True  # CKAN and Solr point to a next page even from the last.
    for path, name, value in _envelope(document, list(lists)):
        if (
            (NEXT.fullmatch(name) and _is_pointer(value) and not complete)
            or (MORE.fullmatch(name) and value is True)
            or (END.fullmatch(name) and value is False)
            or (path == "continue" and isinstance(value, dict))  # MediaWiki
            or (path == "offset" and isinstance(value, str) and value.startswith("itr"))  # Airtable
            or (name == "pages" and "page" in document and _is_count(value) and int(value) > 1)
            or (PAGE_COUNT.fullmatch(name) and _is_count(value) and int(value) > 1)
            or (name in ("link", "links") and _has_next_relation(value) and not complete)
        ):
            return f"it announces a further page at '{path}'"
    return None


def _sign_in_xml(reply: Reply) -> str | None:
    reply.body.seek(0)
    _, root = next(etree.iterparse(reply.body, events=["start"], resolve_entities=False, no_network=True))
    # An OAI-PMH page that was saved, and is served as a file, is no request for a list.
    live = root.tag == f"{OAI}OAI-PMH" and "verb" in parameters(reply.url)
    if not live and etree.QName(root).localname not in ("feed", "searchRetrieveResponse"):
        return None
    root = etree.fromstring(reply.content, etree.XMLParser(resolve_entities=False, no_network=True))
    if root.findtext(f"*/{OAI}resumptionToken", "").strip():
        return "it ends with a resumption token, which 'oai_pmh' would follow"
    if (
        root.find(f"{ATOM}link[@rel='next']") is not None
        or root.findtext("{*}nextRecordPosition", "0") != "0"
    ):
        return "it points to a next page"
    return None


def _envelope(value: Any, lists: list[str], prefix: str = "") -> Iterator[tuple[str, str, Any]]:
    """The path, plain name and value of what stands beside the lists, or in objects such as `meta`."""
    if not isinstance(value, dict) or prefix.count(".") > 3:
        return
    for key, member in islice(value.items(), 100):
        path, name = prefix + _step(key), re.sub(r"[^a-z]", "", key.lower())
        if name == "total" and isinstance(member, dict):  # As Elasticsearch has it.
            yield f"{path}.value", name, member.get("value")
            continue
        yield path, name, member
        if ABOUT_THE_LIST.fullmatch(name) or any(each.startswith(f"{path}.") for each in lists):
            yield from _envelope(member, lists, f"{path}.")


def _step(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else json.dumps(key)


def _is_count(value: Any) -> bool:
    return isinstance(value, int | str) and bool(re.fullmatch(r"[0-9]{1,18}", str(value)))


def _is_pointer(value: Any) -> bool:
    return (
        any(map(value.get, ("href", "url", "link", "after", "id")))
        if isinstance(value, dict)
        else bool(value)
    )


def _has_next_relation(links: Any) -> bool:
    return isinstance(links, list) and any(
        isinstance(link, dict) and "next" in (link.get("rel"), link.get("relation")) for link in links
    )
