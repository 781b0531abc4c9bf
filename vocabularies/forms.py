from pathlib import PurePath
from typing import Any

from django import forms
from django.utils.text import slugify

from kgportal.errors import PortalError
from kgportal.web.forms import EncodingField
from vocabularies.actions import check_settings
from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary

_FILE_HELP = (
    "SKOS (.ttl, .rdf, .jsonld), an ontology (.obo, .owl, .json) "
    "or a spreadsheet with a column headed “label”. It may be gzipped."
)


class LinesField(forms.CharField):
    """A list of texts, one a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 2}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.clean(data) != (initial or [])


class VersionForm(forms.Form):
    file = forms.FileField(help_text=_FILE_HELP)
    encoding = EncodingField()


class NewVocabularyForm(forms.Form):
    file = forms.FileField(required=False, help_text=f"{_FILE_HELP} With no file, it starts empty and open.")
    code = forms.CharField(
        required=False, help_text="How tables and projects name it, for good. By default, the file's name."
    )
    closed = forms.TypedChoiceField(
        label="Who adds concepts",
        choices=[
            (True, "Closed: only a new version of the file"),
            (False, "Open: curators too, and unmatched values as candidates"),
        ],
        coerce=lambda choice: choice == "True",
        initial=True,
        widget=forms.RadioSelect,
    )
    encoding = EncodingField()

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if file := data.get("file"):
            data["code"] = data.get("code") or slugify(PurePath(file.name.removesuffix(".gz")).stem)
        else:
            data["closed"] = False
        if not data.get("code") and not self.errors:
            self.add_error("code", "Choose a file, or give a code.")
        return data


class SettingsForm(forms.ModelForm):
    class Meta:
        model = Vocabulary
        fields = ["title", "description", "namespace", "closed"]
        widgets = {
            "title": forms.TextInput,
            "description": forms.Textarea({"rows": 4}),
            "namespace": forms.TextInput,
        }
        help_texts = {"namespace": "What the URIs of new candidates start with. Existing URIs stay."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and "namespace" in self.fields:
            self.fields["namespace"].widget.attrs["placeholder"] = self.instance.own_namespace()
            self.fields["closed"].disabled = self.instance.code == KEYWORD_VOCABULARY

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                check_settings(Vocabulary(**{"code": self.instance.code, **self.cleaned_data}))
            except PortalError as error:
                raise forms.ValidationError(str(error)) from error
        return self.cleaned_data
