from collections.abc import Collection
from typing import Any

from django import forms

from kgportal.web.forms import cleaned
from mappings.decisions.verdicts import OPTIONS, Action, Verdict
from mappings.models import Field
from vocabularies.models import Vocabulary
from vocabularies.picker import ConceptsField


class VerdictForm(forms.Form):
    """Has only the fields of its action."""

    concepts = ConceptsField(label="Concepts", candidates=True)
    label = forms.CharField(required=False)
    definition = forms.CharField(required=False, widget=forms.Textarea({"rows": 2}))
    broader = ConceptsField(label="Broader concept", required=False)
    vocabulary = forms.CharField(required=False, widget=forms.Select)
    merge = forms.BooleanField(label="Make them one concept, with the others as its synonyms", required=False)
    parts = forms.CharField(
        widget=forms.Textarea({"rows": 4}),
        help_text="One on each line. A part that matches no concept becomes a candidate.",
    )
    field = forms.ModelChoiceField(Field.objects.all(), required=False, widget=forms.HiddenInput)
    note = forms.CharField(label="Why", required=False, max_length=5000)

    def __init__(self, action: str, data: Any = None, without: Collection[str] = (), **options: Any) -> None:
        super().__init__(data, **options)
        self.action = action
        names = [*OPTIONS[action], "field", "note"]
        self.fields = {name: self.fields[name] for name in names if name not in without}
        if "vocabulary" in self.fields and not self.is_bound:
            closed = action == Action.NOMINATE
            own = [("", "Choose one" if closed else "The one that it is in")]
            offered = Vocabulary.objects.filter(closed=closed)
            self.fields["vocabulary"].widget.choices = own + [(each.code, str(each)) for each in offered]
        if action == Action.NOMINATE:
            self.fields["vocabulary"].required = True
            self.fields["note"].label = "Note for the owner"

    def verdict(self) -> Verdict:
        data = cleaned(self)
        for name in data.keys() & {"concepts", "broader"}:
            data[name] = [concept.uri for concept in data[name]]
        return Verdict(self.action, **data | {"parts": data.get("parts", "").splitlines()})
