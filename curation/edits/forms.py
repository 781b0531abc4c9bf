from typing import Any

from django import forms

from curation.edits.bulk import ACTIONS, Edit
from curation.records.forms import HINTS
from kgportal.errors import PortalError
from mappings.models import NodeType, Property
from vocabularies.picker import ConceptField, ConceptsField

_RELOADS = {"hx-post": "", "hx-target": "#edit", "hx-select": "#edit", "hx-swap": "outerHTML"}


def _note() -> forms.CharField:
    return forms.CharField(label="Why", required=False, max_length=5000, help_text="Kept in the history.")


class BulkEditForm(forms.Form):
    """Its fields follow the chosen action and property."""

    def __init__(self, action: str, property: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        action = action if action in ACTIONS else "add"
        needs = ACTIONS[action].needs
        choices = [(name, each.label) for name, each in ACTIONS.items()]
        self.fields["action"] = forms.ChoiceField(
            choices=choices, initial=action, widget=forms.Select(_RELOADS)
        )
        if "property" in needs:
            properties = Property.objects.in_bulk(field_name="name")
            choices = [("", "Choose…"), *((name, name) for name in sorted(properties))]
            self.fields["property"] = forms.ChoiceField(
                choices=choices, initial=property, widget=forms.Select(_RELOADS)
            )
            for name in needs[1:] if property in properties else ():
                self.fields[name] = _values(properties[property], action, is_old=name == "old")
        self.fields["note"] = _note()

    def edit(self) -> Edit:
        given = self.cleaned_data
        return Edit(given["action"], given.get("property", ""), self._texts("values"), self._texts("old"))

    def _texts(self, name: str) -> list[str]:
        given = self.cleaned_data.get(name, [])
        return given.splitlines() if isinstance(given, str) else [concept.uri for concept in given]


def _values(property: Property, action: str, *, is_old: bool) -> forms.Field:
    noun = "concept" if property.takes_concepts else "value"
    label = f"The {noun} to {action}" if is_old else f"The new {noun}"
    if property.takes_concepts:
        prefer = list(property.vocabularies.values_list("id", flat=True))
        return ConceptsField(label=label, prefer=prefer, candidates=is_old)
    hints = ["The whole value, exactly as records have it." if is_old else HINTS.get(property.kind, "")]
    if property.many or is_old:
        hints.append("For several, put one on each line.")
    elif action == "add":
        hints.append("Records that have a value keep it.")
    widget = forms.Textarea({"rows": 2}) if property.many or is_old else forms.TextInput()
    return forms.CharField(label=label, help_text=" ".join(hints).strip(), widget=widget)


class NewRecordForm(forms.Form):
    type = forms.ModelChoiceField(
        NodeType.objects.filter(active=True), to_field_name="name", empty_label="Choose…"
    )
    name = forms.CharField()
    id = forms.CharField(
        required=False,
        help_text="Leave it empty to have one made. A source that states it later adds to the record.",
    )
    note = _note()


class NewEdgeForm(forms.Form):
    def __init__(self, to_concept: bool, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if to_concept:
            self.fields["concept"] = ConceptField()
        self.fields["note"] = _note()

    def other(self) -> str:
        """The page lists the records to choose from itself, as they are found."""
        if concept := self.cleaned_data.get("concept"):
            return concept.uri
        if not (id := self.data.get("other")):
            raise PortalError("Find the other record, and choose it.")
        return id
