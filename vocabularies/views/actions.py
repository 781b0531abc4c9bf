from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from kgportal.web.error_pages import is_htmx
from kgportal.web.forms import errors_shown_on
from vocabularies.actions import create_vocabulary, delete_vocabulary, save_vocabulary
from vocabularies.forms import NewVocabularyForm, SettingsForm, VersionForm
from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary
from vocabularies.updates.waiting_versions import stage_file


@requires(Role.ADMIN)
def new(request: HttpRequest) -> HttpResponse:
    form = NewVocabularyForm(request.POST, request.FILES) if request.method == "POST" else NewVocabularyForm()
    context: dict[str, object] = {}
    if form.is_valid():
        data = form.cleaned_data
        file = (data["file"].name, data["file"].read()) if data["file"] else None
        with errors_shown_on(form):
            vocabulary, report = create_vocabulary(
                data["code"], file, encoding=data["encoding"], closed=data["closed"]
            )
            if not report.warnings:
                messages.success(request, f"Added {vocabulary}. {report if file else ''}")
                return _go_to(request, vocabulary.get_absolute_url())
            context = {"vocabulary": vocabulary, "report": report}
    return _upload_page(request, context | {"form": form, "is_new": True})


@requires(Role.ADMIN)
def version(request: HttpRequest, code: str) -> HttpResponse:
    vocabulary = get_object_or_404(Vocabulary, code=code)
    form = VersionForm(request.POST, request.FILES) if request.method == "POST" else VersionForm()
    if form.is_valid():
        file = form.cleaned_data["file"]
        with errors_shown_on(form):
            staged = stage_file(vocabulary, file.name, file.read(), form.cleaned_data["encoding"])
            if staged is None:
                messages.info(request, f"{file.name} does not differ from the present version.")
            return _go_to(request, reverse("mappings:updates", args=[code]))
    return _upload_page(request, {"vocabulary": vocabulary, "form": form})


def _go_to(request: HttpRequest, address: str) -> HttpResponse:
    return HttpResponseClientRedirect(address) if is_htmx(request) else redirect(address)


def _upload_page(request: HttpRequest, context: dict[str, object]) -> HttpResponse:
    """With htmx only the outcome is replaced, so that the form keeps its file."""
    template = "partials/outcome" if is_htmx(request) else "upload"
    return render(request, f"vocabularies/{template}.html", context)


@requires(Role.ADMIN)
def settings(request: HttpRequest, code: str) -> HttpResponse:
    vocabulary = get_object_or_404(Vocabulary, code=code)
    form = SettingsForm(request.POST if request.method == "POST" else None, instance=vocabulary)
    if form.is_valid():
        save_vocabulary(code, **form.cleaned_data)
        messages.success(request, "Saved the settings.")
        return redirect(vocabulary)
    context = {"vocabulary": vocabulary, "form": form, "deletable": code != KEYWORD_VOCABULARY}
    return render(request, "vocabularies/settings.html", context)


@require_POST
@requires(Role.ADMIN)
def delete(request: HttpRequest, code: str) -> HttpResponse:
    delete_vocabulary(get_object_or_404(Vocabulary, code=code), user_of(request))
    messages.success(request, f"Deleted the vocabulary '{code}'.")
    return redirect("vocabularies:list")
