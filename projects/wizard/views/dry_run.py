"""The dry run, and saving."""

import json
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from ingest.definitions.storage import definition_of, revision_of
from ingest.runs.queue import start
from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.middleware import status_of
from mappings.models.schema import Schema
from projects.models.drafts import Draft
from projects.sources.wording import difference
from projects.wizard import additions, drafts
from projects.wizard.forms.name import NameForm
from projects.wizard.views.steps import draft_of, go, posted, show


@requires(Role.CURATOR)
def dry_run(request: HttpRequest, pk: int) -> HttpResponse:
    from projects.wizard.dry_run import DryRun
    from projects.wizard.problems import report_on

    draft = draft_of(request, pk)
    if "overrule" in request.POST and draft.source:
        drafts.overrule(draft, request.POST["overrule"])
        return go(request, draft, "try")
    form, report = NameForm(posted(request), draft), report_on(draft)
    status = 422 if form.is_bound else 200
    if form.is_valid() and not report.errors:
        form.apply()
        try:
            source = drafts.save(user_of(request), draft)
        except PortalError as error:
            form.add_error(None, str(error))
            status = status_of(error)
        else:
            messages.success(request, f"{source} is saved.")
            return redirect(start(user_of(request), source) if "run" in request.POST else source)
    unread = any(problem.path[:1] == ("fetch",) for problem in report.warnings) and not report.records
    return show(
        request,
        draft,
        "try",
        status,
        form=form,
        report=report,
        result=None if report.errors or unread else DryRun(draft).summary(),
        additions=additions.in_words(draft, Schema.read()),
        **_differences(draft),
    )


@require_POST
@requires(Role.CURATOR)
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    draft = get_object_or_404(user_of(request).drafts, pk=pk)
    draft.delete()
    messages.success(request, "The draft is discarded.")
    return redirect(draft.source or "projects:sources")


def _differences(draft: Draft) -> dict[str, Any]:
    if draft.source is None:
        return {}
    base = json.loads(draft.base)
    found: dict[str, Any] = {"changes": difference(base, draft.definition)}
    if drafts.clashes(draft):
        found |= {"theirs": difference(base, definition_of(draft.source)), "seen": revision_of(draft.source)}
    return found
