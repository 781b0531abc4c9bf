"""Editing the mapping, in forms or as YAML."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse

from kgportal.accounts.roles import requires
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, ProblemsError
from kgportal.models import Role
from kgportal.web.error_pages import is_htmx
from projects.models.drafts import Draft
from projects.sources.wording import as_yaml
from projects.validation.report import Report
from projects.wizard import additions, drafts
from projects.wizard.forms.mapping import MappingForms
from projects.wizard.views.steps import draft_of, go, posted, show


@requires(Role.CURATOR)
def in_forms(request: HttpRequest, pk: int) -> HttpResponse:
    from projects.wizard import previews
    from projects.wizard.problems import report_on
    from projects.wizard.properties import vocabulary_for

    draft, columns = draft_of(request, pk), []
    with suppress(PortalError):  # The report says what is wrong with the input.
        columns = previews.look(draft).columns
    forms = MappingForms(posted(request), draft.definition, draft.additions, columns)
    if request.method == "POST" and forms.is_valid():
        definition, draft.additions = forms.result()
        drafts.revise(draft, definition)
        draft.proposed &= not forms.has_changed()
        if "propose" in request.POST:
            previews.propose(draft)
        elif "as_edges" in request.POST:
            previews.propose(draft, request.POST.get("edges_from", ""), request.POST.get("edges_to", ""))
        elif "use" in request.POST:
            previews.use_column(draft, request.POST["use"])
        drafts.store(draft)
        if "go" in request.POST or not is_htmx(request):
            return go(request, draft, request.POST.get("go", "mapping"))
        opened, forms = forms.touched_steps(), MappingForms(None, draft.definition, draft.additions, columns)
        forms.context.opened = opened
    invalid, used = forms.context.data is not None, previews.columns_used(draft)
    ends = [each for each in columns if vocabulary_for(each)]
    starts = [each for each in columns if each.filled and [each] != ends]
    return show(
        request,
        draft,
        "mapping",
        422 if invalid else 200,
        forms=forms,
        invalid=invalid,
        report=Report() if invalid else report_on(draft),
        columns=columns,
        edge_ends=[] if any(form.end.given.get("value") for form in forms.edges) else ends,
        edge_starts=sorted(starts, key=lambda each: each.kind != "text" or each in ends),
        unused=[] if used is None else [each for each in columns if each.filled and each.name not in used],
        additions=additions.in_words(draft, forms.context.schema),
        unshown=[key for key in drafts.mapping_in(draft.definition) if key not in ("nodes", "edges")],
    )


@requires(Role.CURATOR)
def in_yaml(request: HttpRequest, pk: int) -> HttpResponse:
    from projects.wizard.problems import report_on

    draft = draft_of(request, pk)
    text = request.POST.get("yaml", "") if request.method == "POST" else as_yaml(draft.definition)
    try:
        document = Document.parse(text)
        if request.method == "POST":
            drafts.store_document(draft, document)
    except ProblemsError as error:
        return _yaml_page(request, draft, text, Report(error.problems), kept=False)
    if "go" in request.POST:
        return go(request, draft, request.POST["go"])
    return _yaml_page(request, draft, text, report_on(draft, document), kept=True)


def _yaml_page(request: HttpRequest, draft: Draft, text: str, report: Report, kept: bool) -> HttpResponse:
    faulty = {problem.line for problem in report.errors}
    lines = [(number, number in faulty) for number in range(1, text.count("\n") + 2)]
    return show(
        request, draft, "yaml", 200 if kept else 422, text=text, lines=lines, report=report, kept=kept
    )
