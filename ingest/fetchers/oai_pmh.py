"""The `oai_pmh` fetcher. What needs httpx is imported late, since merely checking a source does not."""

from ingest.fetchers.base import FetchContext, Fetched, Fetcher
from ingest.fetchers.spec import FetchSpec
from kgportal.outbound.addresses import parameters

ARGUMENTS = ("metadataPrefix", "set", "from", "until", "resumptionToken", "identifier")


class OaiPmhFetcher(Fetcher):
    def address(self, spec: FetchSpec) -> str | None:
        return spec.options.url

    def check(self, spec: FetchSpec, context: FetchContext) -> list[str]:
        given = parameters(spec.options.url) | spec.query
        return [
            f"The OAI-PMH address holds the argument '{name}'. Give the repository's base address, "
            "and choose the records with 'metadata_prefix' and 'set'."
            for name in ARGUMENTS
            if name in given
        ]

    def fetch(self, spec: FetchSpec, context: FetchContext) -> Fetched:
        from ingest.fetchers.oai_harvest import Harvest
        from ingest.fetchers.remote import client_for, first_address

        with client_for(spec.options.url, spec, context) as client:
            url = first_address(spec.options.url, spec)
            return Harvest(client, url, spec.options, context.first_pages).run(context.previous)
