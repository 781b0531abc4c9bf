from django import forms
from django.http import HttpRequest, HttpResponse

from kgportal.accounts.roles import requires, user_of
from kgportal.formats.errors import errors_in_file
from kgportal.formats.text import decode
from kgportal.models import Role
from kgportal.web.forms import EncodingField, errors_shown_on
from projects.models.drafts import Draft
from projects.wizard.forms.fields import FilesField
from projects.wizard.views.steps import go, posted, show

AFFIXES = {"none": "Nowhere", "prefix": "Before the value", "suffix": "After the value"}


class OntoWeaverForm(forms.Form):
    mapping = forms.FileField(help_text="OntoWeaver's YAML file.")
    records = forms.FileField(label="Data", help_text="The file that it maps.")
    translations = FilesField(required=False, help_text="Any files that translate transformers name.")
    encoding = EncodingField()
    affix = forms.ChoiceField(label="Where an id has its type", choices=list(AFFIXES.items()))
    separator = forms.CharField(
        required=False, strip=False, initial=":", max_length=20, help_text="Between the type and the value."
    )


@requires(Role.CURATOR)
def from_ontoweaver(request: HttpRequest) -> HttpResponse:
    from projects.ontoweaver.conversion import convert
    from projects.wizard.ontoweaver import draft_from

    form = OntoWeaverForm(posted(request), request.FILES or None)
    if form.is_valid():
        given = form.cleaned_data
        with errors_shown_on(form):
            with errors_in_file(given["mapping"].name):
                mapping = decode(given["mapping"].read(), setting=None)
            conversion = convert(
                mapping,
                given["records"].name,
                given["records"].read(),
                affix=given["affix"],
                separator=given["separator"],
                encoding=given["encoding"],
                files={file.name: file.read() for file in given["translations"]},
            )
            return go(request, draft_from(user_of(request), conversion), "try")
    return show(request, Draft(), "ontoweaver", 422 if form.is_bound else 200, form=form)
