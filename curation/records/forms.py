from typing import Any

from django import forms

from curation.records.provenance import CORRECTED, SHOWN, TracedValue
from mappings.models import Property
from vocabularies.picker import ConceptsField

HINTS = {
    "integer": "A whole number.",
    "number": "A number.",
    "boolean": "true or false.",
    "date": "A date, such as 2024-03-31, 2024-03 or 2024.",
    "url": "A web address.",
}


class CorrectionForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, property: Property, values: list[TracedValue], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        shown = [value for value in values if value.status in (SHOWN, CORRECTED)]
        hint = HINTS.get(property.kind, "")
        if property.takes_concepts:
            self.fields["concepts"] = ConceptsField(
                prefer=list(property.vocabularies.values_list("id", flat=True)),
                candidates=True,
                required=False,
                initial=[value.concept for value in shown],
                help_text="For this record only. To change what a value means everywhere, edit its table.",
            )
        elif property.many:
            if values:
                self.fields["keep"] = _Ticks(
                    choices=[(value.text, value.text) for value in values],
                    initial=[value.text for value in shown],
                    required=False,
                )
            self.fields["add"] = _text(f"One value on each line. {hint}", 3)
        else:
            text = shown[0].text if shown else ""
            lines = 6 if len(text) > 80 or "\n" in text else 1
            self.fields["value"] = _text(f"{hint} Leave it empty for no value.", lines, text)
        self.fields["note"] = forms.CharField(label="Why", required=False, help_text="Kept in the history.")

    def wanted(self) -> list[str]:
        data = self.cleaned_data
        uris = [concept.uri for concept in data.get("concepts", ())]
        return [*uris, *data.get("keep", ()), *data.get("add", "").splitlines(), data.get("value", "")]


class _Ticks(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def valid_value(self, value: str) -> bool:
        # Any text may be added, and a browser changes the line breaks of those that are offered.
        return True


def _text(help: str, lines: int, initial: str = "") -> forms.CharField:
    widget = forms.Textarea({"rows": lines}) if lines > 1 else forms.TextInput()
    return forms.CharField(required=False, initial=initial, help_text=help.strip(), widget=widget)
