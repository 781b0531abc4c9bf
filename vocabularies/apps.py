from importlib import import_module

from django.apps import AppConfig


class VocabulariesConfig(AppConfig):
    name = "vocabularies"

    def ready(self) -> None:
        import_module("vocabularies.updates.models")
