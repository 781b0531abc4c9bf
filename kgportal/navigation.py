"""The sidebar. To add a page, add a line to `SECTIONS`; its icon is a symbol in static/kgportal/icons.svg."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from kgportal.accounts.roles import has_role
from kgportal.models import Role


@dataclass(frozen=True)
class Link:
    label: str
    url_name: str
    icon: str
    role: Role = Role.VIEWER
    # Paths that belong to this link although they are not below its own.
    also: tuple[str, ...] = ()


FOLDED = "More"
"""The section of what few need. It is closed unless it holds the current page."""

SECTIONS = {
    "Curate": [
        Link("Dashboard", "projects:dashboard", "dashboard"),
        Link("Sheet", "curation:sheets", "sheet"),
        Link("Review", "curation:review", "review"),
        Link("Records", "curation:records", "records"),
        Link("Quality", "curation:quality", "check"),
        Link("Sources", "projects:sources", "sources", also=("/runs/",)),
        Link("History", "mappings:history", "history"),
    ],
    "Define": [
        Link("Tables", "mappings:tables", "tables"),
        Link("Vocabularies", "vocabularies:list", "vocabularies", also=("/concepts/",)),
        Link("Schema", "mappings:schema", "schema"),
    ],
    "Publish": [
        Link("Graph", "curation:graph", "graph"),
        Link("Exports", "exchange:exports", "download"),
        Link("Releases", "publishing:releases", "release"),
        Link("Public pages", "publishing:site", "external", Role.ADMIN),
    ],
    FOLDED: [
        Link("Pipeline", "projects:pipeline", "play"),
        Link("SPARQL", "exchange:query", "search"),
        Link("Named graphs", "exchange:graphs", "upload"),
        Link("Marketplace", "marketplace:targets", "external"),
        Link("API", "api-docs", "api"),
        Link("Accounts", "accounts:list", "accounts", Role.ADMIN),
        Link("Status", "projects:status", "check", Role.ADMIN),
        Link("Django admin", "admin:index", "settings", Role.CURATOR),
    ],
}


def sections_for(request: HttpRequest) -> list[dict[str, Any]]:
    """The links that this account may follow, with the current one marked."""
    sections = []
    for title, listed in SECTIONS.items():
        links = [_shown(request, link) for link in listed if has_role(request.user, link.role)]
        current = any(each["current"] for each in links)
        sections.append({"title": title, "links": links, "folded": title == FOLDED, "current": current})
    return sections


def _shown(request: HttpRequest, link: Link) -> dict[str, Any]:
    url = reverse(link.url_name)
    current = request.path == url if url == "/" else request.path.startswith((url, *link.also))
    return {"label": link.label, "icon": link.icon, "url": url, "current": current}
