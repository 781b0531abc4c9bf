"""The page that imports an edited sheet into an open vocabulary."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from curation.concepts.effects import effects_of
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Project, Role
from kgportal.web.error_pages import is_htmx
from kgportal.web.forms import EncodingField, errors_shown_on
from mappings.history.messages import announce
from mappings.own_concepts.sheets import OnClash, apply_sheet, plan_sheet
from vocabularies.files import unpacked
from vocabularies.models import Vocabulary
from vocabularies.skos.spreadsheets import read_sheet


class SheetForm(forms.Form):
    file = forms.FileField(help_text="CSV, XLSX or ODS, with a row for each concept.")
    encoding = EncodingField()
    remove = forms.BooleanField(required=False)
    overwrite = forms.BooleanField(required=False)
    note = forms.CharField(required=False)


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def import_sheet(request: HttpRequest, code: str) -> HttpResponse:
    """The form keeps its file while htmx replaces the preview, so nothing is stored in between."""
    vocabulary = get_object_or_404(Vocabulary, code=code)
    if vocabulary.closed:
        return redirect("vocabularies:version", code)
    form = SheetForm(request.POST, request.FILES) if request.method == "POST" else SheetForm()
    context: dict[str, Any] = {"vocabulary": vocabulary, "form": form}
    if form.is_valid():
        given = form.cleaned_data
        clashes = OnClash.OVERWRITE if given["overwrite"] else OnClash.KEEP
        with errors_shown_on(form):
            sheet = read_sheet(*unpacked(given["file"].name, given["file"].read()), given["encoding"] or None)
            if "apply" in request.POST:
                with Project.lock():
                    plan = plan_sheet(vocabulary, sheet, remove=given["remove"], clashes=clashes)
                    if effects_of(plan.draft).fingerprint == request.POST.get("fingerprint"):
                        announce(request, apply_sheet(user_of(request), plan, clashes, given["note"]))
                        address = vocabulary.get_absolute_url()
                        return HttpResponseClientRedirect(address) if is_htmx(request) else redirect(address)
            plan = plan_sheet(vocabulary, sheet, remove=given["remove"], clashes=clashes)
            context |= {"plan": plan, "effects": effects_of(plan.draft), "unseen": "apply" in request.POST}
    return render(
        request, f"curation/concepts/{'sheet_outcome' if is_htmx(request) else 'sheet'}.html", context
    )
