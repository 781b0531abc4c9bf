"""The sidebar. To add a page, add a line to `SECTIONS`; its icon is a symbol in static/kgportal/icons.svg."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from kgportal.accounts.roles import has_role
from kgportal.models import Role


@dataclass(frozen=True)
class Entry:
    label: str
    url_name: str
    icon: str
    role: Role = Role.VIEWER
    # Paths that belong to this entry although they are not below its own.
    also: tuple[str, ...] = ()


SECTIONS = {
    "Curate": [
        Entry("Dashboard", "projects:dashboard", "dashboard"),
        Entry("Review", "curation:review", "review"),
        Entry("Records", "curation:records", "records"),
        Entry("History", "mappings:history", "history"),
    ],
    "Configure": [
        Entry("Sources", "projects:sources", "sources", also=("/runs/",)),
        Entry("Tables", "mappings:tables", "tables"),
        Entry("Vocabularies", "vocabularies:list", "vocabularies", also=("/concepts/",)),
        Entry("Schema", "mappings:schema", "schema"),
    ],
    "Publish": [
        Entry("Graph", "curation:graph", "graph"),
        Entry("Pipeline", "projects:pipeline", "play"),
        Entry("Exports", "exchange:exports", "download"),
        Entry("Marketplace", "marketplace:targets", "external"),
        Entry("Named graphs", "exchange:graphs", "upload"),
        Entry("SPARQL", "exchange:query", "search"),
    ],
    "Portal": [
        Entry("API", "api-docs", "api"),
        Entry("Accounts", "accounts:list", "accounts", Role.ADMIN),
        Entry("Status", "projects:status", "check", Role.ADMIN),
        Entry("Django admin", "admin:index", "settings", Role.CURATOR),
    ],
}


def sections_for(request: HttpRequest) -> dict[str, list[dict[str, Any]]]:
    """The links that this account may follow, with the current one marked."""
    sections: dict[str, list[dict[str, Any]]] = {}
    for title, entries in SECTIONS.items():
        for entry in entries:
            url = reverse(entry.url_name)
            if has_role(request.user, entry.role):
                current = request.path == url if url == "/" else request.path.startswith((url, *entry.also))
                sections.setdefault(title, []).append({"entry": entry, "url": url, "current": current})
    return sections
