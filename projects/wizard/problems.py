"""All that is wrong with a draft: the checks of `kgportal validate`, as if its additions were made."""

from ingest.definitions.spec import SourceSpec
from ingest.fetchers import dispatch
from ingest.recipe import Recipe
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Problem, ProblemsError
from mappings.definitions.checks import check_mapping
from projects.models.drafts import Draft
from projects.sources.checks import context_for, is_saved
from projects.validation.inputs import check_input
from projects.validation.report import ROWS_TRIED, Report
from projects.wizard import samples
from projects.wizard.additions import with_additions


def report_on(draft: Draft, document: Document | None = None) -> Report:
    """`document` is the draft's definition as parsed from YAML, which gives each problem its line."""
    document, report, fetched = document or Document(draft.definition), Report(), None
    try:
        spec = document.read_as(SourceSpec)
        # The YAML has a mask where the draft has a key.
        spec = spec.model_copy(update={"fetch": Document(draft.definition).read_as(SourceSpec).fetch})
    except ProblemsError as error:
        return Report(error.problems)
    obstacles = dispatch.check(spec.fetch, context_for(spec.fetch, draft.source))
    try:
        fetched = None if obstacles else samples.fetched_for(draft)
    except PortalError as error:
        obstacles = [str(error)]
    # A provider that is down must not keep a curator from mending the mapping.
    kind = "warnings" if is_saved(spec.fetch, draft.source) else "errors"
    report.add(document, **{kind: [Problem(("fetch",), text) for text in obstacles]})
    try:
        with with_additions(draft):
            mistakes = check_mapping(spec)
            recipe = Recipe.of_definition(spec, fetched, draft.name)
    except PortalError as error:
        report.errors += error.problems if isinstance(error, ProblemsError) else [Problem((), str(error))]
        return report
    report.add(document, mistakes)
    if fetched:  # Outside the block, so that no other writer waits for the reading.
        report.include(check_input(document, recipe, fetched, mappable=not mistakes, limit=ROWS_TRIED))
    return report
