"""Choosing the input, and looking at it."""

from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from ingest.models import Source
from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.forms import errors_shown_on
from projects.models.drafts import Draft
from projects.wizard import drafts
from projects.wizard.forms.fetch import FetchForm
from projects.wizard.forms.read import ReadForm
from projects.wizard.views.steps import draft_of, go, posted, show


@require_POST
@requires(Role.CURATOR)
def edit(request: HttpRequest, name: str) -> HttpResponse:
    draft = drafts.open_for(user_of(request), get_object_or_404(Source.objects, name=name))
    return go(request, draft, request.POST.get("step", "mapping"))


@requires(Role.CURATOR)
def choose_input(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    from projects.wizard.previews import set_input

    draft = Draft(user=user_of(request)) if pk is None else draft_of(request, pk)
    form = FetchForm(posted(request), request.FILES or None, draft.definition.get("fetch", {}))
    with errors_shown_on(form):
        if form.is_valid():
            set_input(draft, form.fetch)
            return go(request, draft, request.POST.get("go", "preview"))
    status = 422 if form.is_bound else 200
    return show(request, draft, "input", status, form=form, folders=settings.KGPORTAL_ALLOWED_FOLDERS)


@requires(Role.CURATOR)
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    from projects.wizard import previews, samples
    from projects.wizard.read_options import Proposal

    draft, found, profile, failure = draft_of(request, pk), Proposal(), None, ""
    with suppress(PortalError):  # Looking at the input, below, says what is wrong with it.
        fetched = samples.fetched_for(draft)
        found = samples.proposal_for(fetched, samples.reading_options(draft, fetched))
    form = ReadForm(posted(request), draft.definition.get("read", {}), found.format)
    if form.is_valid():
        previews.set_read_options(draft, form.read)
        return go(request, draft, request.POST.get("go", "preview"))
    try:
        profile = previews.look(draft)
    except PortalError as error:
        failure = str(error)
    status = 422 if form.is_bound else 200
    return show(request, draft, "preview", status, form=form, found=found, profile=profile, failure=failure)
