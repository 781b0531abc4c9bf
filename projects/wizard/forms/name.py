from typing import Any

from django import forms

from kgportal.errors import PortalError
from projects.models.drafts import Draft
from projects.sources.edits import check_new_name
from projects.wizard.forms.fields import put


class NameForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="For addresses, commands and files. It cannot change.")
    title = forms.CharField(required=False, max_length=300, help_text="What pages call the source.")

    def __init__(self, data: Any, draft: Draft) -> None:
        super().__init__(data, initial={"name": draft.name, "title": draft.definition.get("title")})
        self.draft = draft
        if draft.source:
            self.fields.clear()

    def clean_name(self) -> str:
        try:
            check_new_name(self.cleaned_data["name"])
        except PortalError as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["name"]

    def apply(self) -> None:
        if self.fields:
            definition = self.draft.definition
            put(definition, "title", self.cleaned_data["title"])
            self.draft.name, self.draft.definition = self.cleaned_data["name"], definition
