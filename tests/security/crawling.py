"""Visits every route of the table, and follows the links of the pages."""

from collections import Counter, deque
from urllib.parse import parse_qsl, urldefrag, urljoin, urlsplit

from django.urls import Resolver404, resolve
from lxml import html

from tests.security.routes import body_of, table


def kind_of(address):
    """The route, and the names of the parameters."""
    parts = urlsplit(address)
    try:
        return resolve(parts.path).route, *sorted({name for name, _ in parse_qsl(parts.query)})
    except Resolver404:
        return None


def crawl(client, site, each_kind, more=()):
    """Each address, its response, its body, and its tree if it is a page."""
    waiting = deque([*more, *(route.address for route in table(site) if route.reads != "-")])
    seen, kinds = set(waiting), Counter()
    while waiting:
        address = waiting.popleft()
        response = client.get(address)
        body = body_of(response)
        is_page = response.get("Content-Type", "").startswith("text/html") and body.strip()
        tree = html.document_fromstring(body.decode()) if is_page else None
        yield address, response, body, tree
        for link in [] if tree is None else tree.xpath("//a/@href | //@hx-get"):
            link = urldefrag(urljoin(address, link)).url
            if link.startswith("/") and link not in seen and (kind := kind_of(link)):
                seen.add(link)
                kinds[kind] += 1
                if kinds[kind] <= (each_kind if len(kind) < 3 else min(each_kind, 1)) and len(kind) < 4:
                    waiting.append(link)


def forms_in(address, tree):
    """Where each form posts, and its fields as they stand, with each choice made."""
    for form in [] if tree is None else tree.xpath("//form[@method='post' or @hx-post]"):
        controls = [*form.xpath(".//*[@name]"), *tree.xpath("//*[@name][@form=$id]", id=form.get("id", ""))]
        fields = {
            each.get("name"): each.get("value") or getattr(each, "value", "") or ""
            for each in reversed(controls)
            if each.get("type") != "file" and not each.get("multiple")
        }
        fields.pop("csrfmiddlewaretoken", None)
        fields = {name: value if isinstance(value, str) else "" for name, value in fields.items()}
        yield urljoin(address, form.get("hx-post") or form.get("action") or ""), fields
