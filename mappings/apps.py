from django.apps import AppConfig
from django.db.models.signals import post_migrate


class MappingsConfig(AppConfig):
    name = "mappings"

    def ready(self) -> None:
        from mappings.builtins import create_builtins

        post_migrate.connect(create_builtins, sender=self)
