from django.apps import AppConfig


class VocabulariesConfig(AppConfig):
    name = "vocabularies"

    def ready(self) -> None:
        from kgportal.jobs import kinds as jobs

        jobs.register("vocabularies.origin", "vocabularies.origins.following.Checks")
        jobs.register("vocabularies.authority", "vocabularies.authorities.asking.LookUps")
