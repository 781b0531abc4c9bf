"""Forms whose fields are the keys of a declaration."""

from typing import Any

from django import forms

from mappings.models import KEYWORD, NAME, NodeType, Property
from mappings.models.schema import CONCEPT_LABEL
from vocabularies.models import Vocabulary


class EditForm(forms.Form):
    """A form whose save is a decision: it has a note for the history, and the version that it showed."""

    note = forms.CharField(label="Why", required=False, help_text="For the history.")
    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["note"] = self.fields.pop("note")

    def offer(self, name: str, choices: Any, blank: str = "") -> None:
        listed = [(each, each) for each in choices]
        self.fields[name].choices = [("", blank), *listed] if blank else listed  # type: ignore[attr-defined]


class ElementForm(EditForm):
    name = forms.CharField(
        max_length=200, help_text="Mappings refer to it by this, so it cannot change later."
    )
    iri = forms.CharField(
        label="IRI", required=False, help_text="For RDF: in full, or with a prefix that the project declares."
    )
    active = forms.BooleanField(
        required=False, initial=True, help_text="Mappings can use only what is active."
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["name"].disabled = "name" in self.initial
        for name in ("iri", "active", "note"):
            self.fields[name] = self.fields.pop(name)
        self.prepare()

    def prepare(self) -> None:
        raise NotImplementedError

    def declaration(self) -> dict[str, Any]:
        """Keys that the form has no field for keep their values."""
        # A list that was not touched keeps its order too.
        same = {key for key, value in self.initial.items() if isinstance(value, list)} - set(
            self.changed_data
        )
        given = dict(self.initial) | {
            key: value for key, value in self.cleaned_data.items() if key not in same
        }
        return {
            key: value for key, value in given.items() if key not in ("name", "note", "seen") and value != ""
        }


class TypeForm(ElementForm):
    is_a = forms.ChoiceField(label="Is a kind of", required=False)
    code = forms.CharField(required=False, max_length=200, help_text="A short label for exports.")
    merge_on = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Nodes of this type that share a value of one of these properties are one node.",
    )
    identified_by = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="These count most in the search for duplicates. With none, the portal works it out.",
    )
    required = forms.MultipleChoiceField(
        label="Required properties",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="A record without one, also of a subtype, stays in the graph but fails a quality check.",
    )
    recommended = forms.MultipleChoiceField(
        label="Recommended properties",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The quality page shows how many records have them.",
    )

    def prepare(self) -> None:
        others = NodeType.objects.exclude(name=self.initial.get("name"))
        self.offer("is_a", others.values_list("name", flat=True), "No other type")
        self.offer("identified_by", Property.objects.values_list("name", flat=True))
        self.offer("merge_on", Property.objects.exclude(kind="concept").values_list("name", flat=True))
        for level in ("required", "recommended"):
            self.offer(level, Property.objects.values_list("name", flat=True))


class PropertyForm(ElementForm):
    type = forms.ChoiceField(
        label="Type of value", choices=Property.Kind.choices, initial=Property.Kind.TEXT.value
    )
    vocabularies = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Values are matched against these. A change applies to every record at once.",
    )
    many = forms.BooleanField(label="It can have several values", required=False)
    fuse = forms.ChoiceField(
        label="When single values differ", choices=Property.Fuse.choices, initial=Property.Fuse.PRIORITY.value
    )
    private = forms.BooleanField(
        label="It is private",
        required=False,
        help_text="Only people with an account see its values. SPARQL and public downloads leave them out.",
    )
    domain = forms.MultipleChoiceField(
        label="Types that can have it",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The types that can have it, with their kinds. With none ticked, any can.",
    )

    def prepare(self) -> None:
        self.offer("domain", NodeType.objects.values_list("name", flat=True))
        self.offer("vocabularies", Vocabulary.objects.values_list("code", flat=True))
        if "vocabularies" in self.initial:
            self.initial = dict(self.initial) | {"type": Property.Kind.CONCEPT.value}
        if (name := self.initial.get("name")) in (NAME, KEYWORD):
            for fixed in ("type", "active", "many", "private"):
                self.fields[fixed].disabled = True
            self.fields["name"].help_text = f"{name} is built in."

    def declaration(self) -> dict[str, Any]:
        given = super().declaration()
        if given["type"] == Property.Kind.CONCEPT:
            unused = {"type", "many", "fuse"}
        else:
            unused = {"vocabularies", "fuse"} if given["many"] else {"vocabularies"}
        return {key: value for key, value in given.items() if key not in unused}


class RelationForm(ElementForm):
    def prepare(self) -> None:
        types = list(NodeType.objects.values_list("name", flat=True))
        for end in ("from", "to"):
            self.fields[end] = forms.ChoiceField(required=False, help_text="That type, or a kind of it.")
            concepts = [CONCEPT_LABEL] if end == "to" and CONCEPT_LABEL not in types else []
            self.offer(end, [*types, *concepts], "Any type")
        self.fields["to"].help_text += f" With {CONCEPT_LABEL}, its edges end at what a value means."
        self.fields["undirected"] = forms.BooleanField(label="It has no direction", required=False)
        self.order_fields(["name", "from", "to", "undirected"])


FORMS: dict[str, type[ElementForm]] = {
    "types": TypeForm,
    "properties": PropertyForm,
    "relations": RelationForm,
}


class ProjectSettingsForm(EditForm):
    name = forms.CharField(max_length=200, help_text="Loading a folder with another name then needs --force.")
    base_iri = forms.CharField(
        label="Base IRI",
        help_text="What the IRIs of nodes start with. A change moves them all; concepts keep theirs.",
    )
    prefixes = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 6, "class": "mono", "placeholder": "schema: https://schema.org/"}),
        help_text="One a line: the prefix, a colon and the IRI.",
    )

    def clean_prefixes(self) -> dict[str, str]:
        prefixes: dict[str, str] = {}
        for number, line in enumerate(self.cleaned_data["prefixes"].splitlines(), 1):
            prefix, _, iri = (part.strip() for part in line.partition(":"))
            if not line.strip():
                continue
            if not iri or iri.startswith("//"):
                raise forms.ValidationError(f"Line {number} is not like “schema: https://schema.org/”.")
            if prefix in prefixes:
                raise forms.ValidationError(f"Line {number} declares '{prefix}' again.")
            prefixes[prefix] = iri.strip("<>")
        return prefixes
