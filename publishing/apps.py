from importlib import import_module

from django.apps import AppConfig


class PublishingConfig(AppConfig):
    name = "publishing"

    def ready(self) -> None:
        from kgportal.jobs import kinds as jobs

        jobs.register("publishing.release", "publishing.releases.making.Releases")
        jobs.register("publishing.publiccopy", "publishing.releases.making.PublicCopies")
        import_module("publishing.releases.receivers")
