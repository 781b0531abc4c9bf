from django import forms

from kgportal.formats.rdf.syntaxes import SUFFIXES

ACCEPT = ",".join(SUFFIXES)


class GraphSettingsForm(forms.Form):
    description = forms.CharField(required=False, widget=forms.Textarea({"rows": 3}))
    resolves_literals = forms.BooleanField(
        label="Resolve literals to concepts",
        required=False,
        help_text="Literals of the schema's concept properties go through the value tables, and those that "
        "match nothing become candidates.",
    )
    shapes = forms.FileField(
        label="SHACL shapes",
        required=False,
        widget=forms.FileInput({"accept": ACCEPT}),
        help_text="Optional. A submission that violates them is refused.",
    )
    remove_shapes = forms.BooleanField(label="Remove the present shapes", required=False)


class RegisterForm(GraphSettingsForm):
    iri = forms.CharField(
        label="IRI",
        widget=forms.TextInput({"placeholder": "https://example.org/graphs/people", "autofocus": True}),
        help_text="The name by which submissions and queries refer to it. It cannot be changed.",
    )
    remove_shapes = None  # type: ignore[assignment]
    field_order = ["iri"]
