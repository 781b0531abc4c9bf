from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from kgportal.accounts.roles import requires
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.error_pages import is_htmx
from mappings.ontology.imports import import_ontology

ROWS_SHOWN = 300


class NamesField(forms.Field):
    widget = forms.Textarea(attrs={"rows": 2})

    def to_python(self, value: str | None) -> list[str]:
        return (value or "").replace(",", " ").split()


class OntologyForm(forms.Form):
    file = forms.FileField(label="Ontology", help_text="OWL or RDFS, as RDF/XML, Turtle or JSON-LD.")
    active = NamesField(
        label="Only these are active",
        required=False,
        help_text="Names from the preview. Naming types makes all others inactive, apart from subtypes; "
        "likewise properties and relations. Empty: all that are not deprecated.",
    )
    inactive = NamesField(label="These are inactive", required=False, help_text="Mappings cannot use them.")


@requires(Role.ADMIN)
def import_schema(request: HttpRequest) -> HttpResponse:
    form = OntologyForm(request.POST, request.FILES) if request.method == "POST" else OntologyForm()
    saving = "save" in request.POST
    context: dict[str, object] = {"form": form, "saved": saving}
    if form.is_valid():
        file = form.cleaned_data.pop("file")
        try:
            imported = import_ontology(file.name, file.read(), **form.cleaned_data, save=saving)
        except PortalError as error:
            form.add_error(None, str(error).splitlines())
        else:
            elements = imported.elements
            context |= {
                "imported": imported,
                "rows": elements[:ROWS_SHOWN],
                "more": len(elements[ROWS_SHOWN:]),
            }
            if saving:
                messages.success(request, f"Imported {file.name} into the schema.")
    # With htmx only the outcome is replaced, so that the form keeps its file.
    template = "outcome" if is_htmx(request) else "import"
    return render(request, f"mappings/ontology/{template}.html", context)
