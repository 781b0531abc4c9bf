from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from kgportal.accounts.roles import requires
from kgportal.error_pages import is_htmx
from kgportal.errors import PortalError
from kgportal.models import Role
from vocabularies.forms import NewVocabularyForm, SettingsForm, VersionForm
from vocabularies.importing import import_skos, preview_skos
from vocabularies.managing import create_vocabulary, delete_vocabulary, save_vocabulary
from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary


@requires(Role.ADMIN)
def new(request: HttpRequest) -> HttpResponse:
    form = NewVocabularyForm(request.POST, request.FILES) if request.method == "POST" else NewVocabularyForm()
    context: dict[str, object] = {}
    if form.is_valid():
        data = form.cleaned_data
        file = (data["file"].name, data["file"].read()) if data["file"] else None
        try:
            vocabulary, report = create_vocabulary(data["code"], file, closed=data["closed"])
        except PortalError as error:
            form.add_error(None, str(error))
        else:
            if not report.warnings:
                messages.success(request, f"Added {vocabulary}. {report if file else ''}")
                address = vocabulary.get_absolute_url()
                return HttpResponseClientRedirect(address) if is_htmx(request) else redirect(address)
            context = {"vocabulary": vocabulary, "report": report}
    return _upload_page(request, context | {"form": form, "is_new": True})


@requires(Role.ADMIN)
def version(request: HttpRequest, code: str) -> HttpResponse:
    vocabulary = get_object_or_404(Vocabulary, code=code)
    form = VersionForm(request.POST, request.FILES) if request.method == "POST" else VersionForm()
    preview = "preview" in request.POST
    context = {"vocabulary": vocabulary, "form": form, "preview": preview}
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            context["report"] = (preview_skos if preview else import_skos)(vocabulary, file.name, file.read())
        except PortalError as error:
            form.add_error(None, str(error))
    return _upload_page(request, context)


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
    delete_vocabulary(get_object_or_404(Vocabulary, code=code))
    messages.success(request, f"Deleted the vocabulary '{code}'.")
    return redirect("vocabularies:list")
