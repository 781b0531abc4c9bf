"""The `url` fetcher. What needs httpx is imported late, since merely checking a source does not."""

from ingest.fetchers.base import FetchContext, Fetched, Fetcher
from ingest.fetchers.spec import FetchSpec


class UrlFetcher(Fetcher):
    def address(self, spec: FetchSpec) -> str | None:
        return spec.url

    def fetch(self, spec: FetchSpec, context: FetchContext) -> Fetched:
        from ingest.fetchers.downloads import download
        from ingest.fetchers.harvests import with_restarts
        from ingest.fetchers.paging import PagedList
        from ingest.fetchers.remote import client_for, first_address

        with client_for(spec.options, spec, context) as client:
            url = first_address(spec.options, spec)
            paging = spec.paging
            if paging and paging.style != "single":
                return with_restarts(lambda: PagedList(client, url, paging).harvest(context.first_pages))
            return download(client, url, context, single_page=paging is not None)
