import json
from typing import Any

from django import forms

from curation.sheet.answers import tidied
from curation.sheet.kinds import Answer, Sheet
from curation.sheet.record_picker import RecordPicker
from kgportal.errors import PortalError
from kgportal.web.forms import EncodingField, cleaned
from vocabularies.picker import ConceptsField


class AnswerForm(forms.Form):
    """The editor has the fields of every action. Only those of the chosen one count."""

    concepts = ConceptsField(label="Concepts", candidates=True, required=False)
    concepts.help_text = "Enter takes a concept and sets it. To take several, hold Shift."
    label = forms.CharField(required=False)
    parts = forms.CharField(required=False, widget=forms.Textarea({"rows": 3}), help_text="One on each line.")
    record = forms.CharField(required=False, widget=RecordPicker)

    def answer(self, sheet: Sheet) -> Answer:
        if (action := sheet.action_named.get(self.data.get("action", ""))) is None:
            raise PortalError(f"Choose one of {', '.join(sheet.action_named)}.")
        self.fields = {name: self.fields[name] for name in action.options}
        given = cleaned(self)
        uris = [concept.uri for concept in given.get("concepts", ())]
        return tidied(
            action.name,
            uris,
            given.get("label", ""),
            given.get("parts", "").splitlines(),
            given.get("record", ""),
        )


class MarkForm(forms.Form):
    """What to do, and to which rows: those with some ids, else those that the filters find."""

    do = forms.ChoiceField(choices=[(each, each) for each in ("tick", "untick", "change", "clear")])
    rows = forms.CharField(required=False)
    family = forms.CharField(required=False, strip=False)
    least = forms.IntegerField(required=False, min_value=0, max_value=100)
    rule = forms.CharField(required=False)
    shown = forms.CharField(required=False)
    seen = forms.CharField(required=False)

    def clean_seen(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.cleaned_data["seen"] or "{}"))
        except (ValueError, TypeError, RecursionError):
            raise forms.ValidationError("This is no JSON object.") from None


class FileForm(forms.Form):
    file = forms.FileField(help_text="XLSX, ODS or CSV. You see what it would do before anything is applied.")
    encoding = EncodingField()


class ApplyForm(forms.Form):
    version = forms.CharField()
    file = forms.BooleanField(required=False)
    note = forms.CharField(label="Why", required=False, max_length=5000)
