"""/sitemap.xml and /robots.txt."""

from typing import Any

from django.contrib.sitemaps import Sitemap, views
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse

from ingest.graph.stored import StoredGraph
from publishing.public.access import public_page, require_index
from publishing.public.addresses import concept_address, record_address
from publishing.public.views.concepts import published
from vocabularies.models import Concept


class _Ids:
    """The ids of the records that are not hidden, for a paginator."""

    def __init__(self) -> None:
        require_index()
        graph = StoredGraph()
        self._db, self._shown = graph.db, f"{graph.records} WHERE NOT hidden"

    def __len__(self) -> int:
        return self._db.value(f"SELECT count(*) FROM {self._shown}")

    def __getitem__(self, part: slice) -> list[str]:
        size = part.stop - part.start
        return self._db.column(f"SELECT id FROM {self._shown} ORDER BY id LIMIT {size} OFFSET {part.start}")


class _Section(Sitemap):
    limit = 20_000


class Pages(_Section):
    def items(self) -> list[str]:
        pages = [
            reverse(f"publishing:{name}") for name in ("public", "public-vocabularies", "public-releases")
        ]
        return pages + [reverse("publishing:public-vocabulary", args=[each.code]) for each in published()]

    def location(self, address: str) -> str:
        return address


class Records(_Section):
    def items(self) -> Any:
        return _Ids()

    def location(self, id: str) -> str:
        return record_address(id)


class Concepts(_Section):
    """Those in use: a vocabulary has a site of its own for the others."""

    def items(self) -> Any:
        return Concept.objects.active().filter(uses__gt=0).order_by("id").values_list("uri", flat=True)

    def location(self, uri: str) -> str:
        return concept_address(uri)


SECTIONS: dict[str, Any] = {"pages": Pages, "records": Records, "concepts": Concepts}


@public_page
def index(request: HttpRequest) -> HttpResponseBase:
    return views.index(request, SECTIONS, sitemap_url_name="publishing:sitemap-section")


@public_page
def section(request: HttpRequest, section: str) -> HttpResponseBase:
    return views.sitemap(request, SECTIONS, section)


@public_page
def robots(request: HttpRequest) -> HttpResponseBase:
    """Facets combine without end, so crawlers get the sitemap instead of searches."""
    lines = [
        "User-agent: *",
        f"Disallow: {reverse('publishing:public-records')}",
        "Disallow: /accounts/",
        f"Sitemap: {request.build_absolute_uri(reverse('publishing:sitemap'))}",
    ]
    return HttpResponse("\n".join([*lines, ""]), "text/plain; charset=utf-8")
