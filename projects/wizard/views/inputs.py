"""Choosing the input, and looking at it."""

from contextlib import suppress

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from ingest.models import Source
from kgportal.accounts.roles import has_role, requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.forms import errors_shown_on
from projects.models.drafts import Draft
from projects.wizard import drafts
from projects.wizard.forms.fetch import FetchForm
from projects.wizard.forms.read import ReadForm
from projects.wizard.views.steps import draft_of, go, posted, show
from vocabularies.ready_made.actions import add_ready_made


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
        if name := request.POST.get("ready_made"):
            _add_vocabulary(request, name, draft)
            previews.look_again(draft)
        return go(request, draft, request.POST.get("go", "preview"))
    try:
        profile = previews.look(draft)
    except PortalError as error:
        failure = str(error)
    status = 422 if form.is_bound else 200
    context = {"profile": profile, "failure": failure, "offers": previews.offers(profile) if profile else []}
    return show(request, draft, "preview", status, form=form, found=found, **context)


def _add_vocabulary(request: HttpRequest, name: str, draft: Draft) -> None:
    if not has_role(request.user, Role.ADMIN):
        raise PermissionDenied("Only an admin can add a vocabulary.")
    vocabulary, _ = add_ready_made(name)
    advice = "" if draft.proposed else " In the mapping, choose it as a new property's type of value."
    messages.success(request, f"Added {vocabulary}.{advice}")
