from importlib import import_module

from django.apps import AppConfig


class ExchangeConfig(AppConfig):
    name = "exchange"

    def ready(self) -> None:
        # Every command loads these, so they import what is heavy only when a signal comes.
        for package in ("marketplace", "triplestore"):
            import_module(f"exchange.{package}.receivers")
