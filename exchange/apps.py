from importlib import import_module

from django.apps import AppConfig

from exchange.named_graphs.run_kind import NAMED_GRAPH, RUN_KIND
from ingest.run_kinds import RUN_KINDS


class ExchangeConfig(AppConfig):
    name = "exchange"

    def ready(self) -> None:
        from kgportal.jobs import kinds as jobs
        from mappings.history import kinds

        kinds.register("attribution", "exchange.sssom.attribution.Attributions")
        kinds.register("posting", "exchange.marketplace.postings.Postings")
        jobs.register("exchange.export", "exchange.exports.stored_exports.Exports")
        jobs.register("exchange.transfer", "exchange.marketplace.client.transfers.Transfers")
        RUN_KINDS[NAMED_GRAPH] = RUN_KIND
        # Every command loads these, so they import what is heavy only when a signal comes.
        for package in ("exports", "marketplace", "triplestore"):
            import_module(f"exchange.{package}.receivers")
