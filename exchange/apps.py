from importlib import import_module

from django.apps import AppConfig

from exchange.named_graphs.run_kind import NAMED_GRAPH, RUN_KIND
from ingest.run_kinds import RUN_KINDS


class ExchangeConfig(AppConfig):
    name = "exchange"

    def ready(self) -> None:
        RUN_KINDS[NAMED_GRAPH] = RUN_KIND
        # Every command loads these, so they import what is heavy only when a signal comes.
        for package in ("marketplace", "triplestore"):
            import_module(f"exchange.{package}.receivers")
