"""What a source's bronze and silver steps start from."""

import json
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import Any, Self

from ingest import landing
from ingest.fetchers.base import Fetched
from ingest.models import Run, Source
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
    read: dict[str, Any]
    recipe: Recipe
    version: int

    @classmethod
    def of(cls, source: Source) -> Self:
        fetched = latest_landing(source)
        if fetched is None or not landing.retain(fetched.files):
            raise PortalError(f"The source's files have not landed. Run landing.{source.name} first.")
        version, read = source.mapping.current(), fetched.read | source.read
        spec = spec_of(version)
        Document(version.definition, f"Source {source.name}").refuse(check_mapping(spec))
        return cls(source, fetched, read, Recipe.of(spec, read, source.fetch, source.name), version.pk)

    @property
    def digest(self) -> str:
        text = json.dumps([self.recipe.digest, [asdict(file) for file in self.fetched.files]])
        return blake2b(text.encode(), digest_size=16).hexdigest()

    @property
    def are_published(self) -> bool:
        run = self.source.published
        return run is not None and run.version_id == self.version and self.were_read_by(run)

    def were_read_by(self, run: Run) -> bool:
        fetched = run.fetched
        return fetched is not None and (run.recipe, fetched.files) == (self.recipe.digest, self.fetched.files)
