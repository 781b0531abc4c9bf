from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from kgportal.accounts.roles import check_role, has_role, requires, user_of
from kgportal.jobs import runner
from kgportal.models import Role
from kgportal.web.forms import errors_shown_on
from kgportal.web.pagination import page_of
from publishing.models import PublicCopy, Release
from publishing.releases import actions
from publishing.releases.changes import CHANGES, SUBJECTS, Changes, Comparison
from publishing.releases.public_copies import Privacy
from publishing.releases.stored_files import file_download

USUAL_LICENCES = ("CC-BY-4.0", "CC0-1.0", "CC-BY-SA-4.0", "CC-BY-NC-4.0", "ODbL-1.0", "ODC-By-1.0")
DONE = {
    "withdraw": "The public copy is withdrawn.",
    "restore": "The public copy is no longer withdrawn.",
    "remake": "The public copy is being made again.",
}


class ReleaseForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Such as 2026.1. It can never be changed or used again.")
    licence = forms.CharField(
        required=False,
        max_length=500,
        widget=forms.TextInput({"list": "licences"}),
        help_text="An SPDX id, or the licence's address. Without one, all rights are reserved.",
    )
    publisher = forms.CharField(required=False, max_length=300, help_text="Whom the citation names.")
    description = forms.CharField(
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 2}),
        help_text="The public copy has it too.",
    )
    require_quality = forms.BooleanField(required=False, label="Refuse it while quality checks fail")


@require_http_methods(["GET", "HEAD", "POST"])
@requires(Role.VIEWER)
def releases(request: HttpRequest) -> HttpResponse:
    posted = request.method == "POST"
    form = ReleaseForm(request.POST if posted else None, initial=actions.defaults())
    if posted:
        check_role(request.user, Role.CURATOR)
        if form.is_valid():
            with errors_shown_on(form):
                address = request.build_absolute_uri("/")
                return redirect(actions.start(user_of(request), address=address, **form.cleaned_data))
    runner.recover(Release)
    page, privacy = (
        page_of(request, Release.objects.select_related("user", "copy").defer("snapshot")),
        Privacy(),
    )
    context = {
        "form": form if has_role(request.user, Role.CURATOR) else None,
        "licences": USUAL_LICENCES,
        "page": page,
        "active": any(each.active for each in page),
        "withheld": [each for each in page if each.succeeded and privacy.objection_to(each)],
    }
    return render(request, "publishing/releases/list.html", context, status=400 if posted else 200)


@require_safe
@requires(Role.VIEWER)
def release(request: HttpRequest, name: str) -> HttpResponse:
    runner.recover(Release)
    runner.recover(PublicCopy)
    found = get_object_or_404(Release, name=name)
    context = {
        "release": found,
        "previous": found.succeeded and found.earlier().first(),
        "withheld": found.succeeded and Privacy().objection_to(found),
        "is_curator": has_role(request.user, Role.CURATOR),
        "is_admin": has_role(request.user, Role.ADMIN),
    }
    return render(request, "publishing/releases/release.html", context)


@require_safe
@requires(Role.VIEWER)
def file(request: HttpRequest, name: str, file: str) -> HttpResponseBase:
    return file_download(actions.finished(get_object_or_404(Release, name=name)), file)


@require_safe
@requires(Role.VIEWER)
def changes(request: HttpRequest, name: str) -> HttpResponse:
    comparison, asked = _comparison(request, name), request.GET
    subject = "concepts" if asked.get("subject") == "concepts" else "records"
    change = asked["change"] if asked.get("change") in CHANGES else ""
    page = page_of(request, Changes(comparison, subject, str(change), q := asked.get("q", "")), 25)
    context = {
        "release": comparison.release,
        "since": comparison.since,
        "others": Release.objects.succeeded().exclude(name=name).values_list("name", flat=True),
        "counts": {each: comparison.counts(each) for each in SUBJECTS},
        "properties": subject == "records"
        and change in ("", "changed")
        and not q
        and comparison.by_property(),
        "subject": subject,
        "change": change,
        "q": q,
        "page": page,
    }
    return render(request, "publishing/releases/changes.html", context)


@require_safe
@requires(Role.VIEWER)
def changes_download(request: HttpRequest, name: str) -> HttpResponseBase:
    return _comparison(request, name).download()


@require_POST
@requires(Role.CURATOR)
def delete(request: HttpRequest, name: str) -> HttpResponse:
    actions.delete(get_object_or_404(Release, name=name))
    messages.success(request, f"The name {name} is free again.")
    return redirect("publishing:releases")


@require_POST
@requires(Role.ADMIN)
def public_copy(request: HttpRequest, name: str) -> HttpResponse:
    found, action = get_object_or_404(Release, name=name), request.POST.get("action", "")
    actions.change_public_copy(found, action)
    messages.success(request, DONE[action])
    return redirect(found)


def _comparison(request: HttpRequest, name: str) -> Comparison:
    return Comparison(get_object_or_404(Release, name=name), request.GET.get("since", ""))
