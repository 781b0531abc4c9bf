"""What a source's bronze and silver steps start from."""

from dataclasses import dataclass
from typing import Self

from ingest import landing
from ingest.fetchers.base import Fetched
from ingest.models import Source
from ingest.recipe import Recipe
from kgportal.errors import PortalError
from kgportal.formats.documents import Document
from kgportal.models.jobs import DONE
from mappings.definitions.checks import check_mapping
from mappings.definitions.versions import spec_of
from projects.models.pipeline import Step


def latest_landing(source: Source) -> Fetched | None:
    """Of the landing step or of the published run, whichever fetched last with today's settings.

    A rollback takes back what has landed before it too.
    """
    run = source.published if source.published and source.published.fetch == source.fetch else None
    step = Step.objects.filter(name=f"landing.{source.name}", status__in=DONE).order_by("finished").last()
    if (
        step
        and step.result["fetch"] == source.fetch
        and not (run and step.finished and run.created > step.finished)
        and not source.runs.filter(rolled_back__gt=step.finished).exists()
    ):
        return Fetched.from_json(step.result["landing"])
    return run.fetched if run else None


@dataclass(frozen=True)
class Inputs:
    source: Source
    fetched: Fetched
    recipe: Recipe
    version: int

    @classmethod
    def of(cls, source: Source) -> Self:
        fetched = latest_landing(source)
        if fetched is None or not landing.retain(fetched.files):
            raise PortalError(f"The source's files have not landed. Run landing.{source.name} first.")
        version = source.mapping.current()
        spec = spec_of(version)
        Document(version.definition, f"Source {source.name}").refuse(check_mapping(spec))
        recipe = Recipe.of(spec, fetched.read | source.read, source.fetch, source.name)
        return cls(source, fetched, recipe, version.pk)

    @property
    def are_published(self) -> bool:
        run = self.source.published
        if run is None or run.fetched is None or run.version_id != self.version:
            return False
        return (run.recipe, run.fetched.files) == (self.recipe.digest, self.fetched.files)
