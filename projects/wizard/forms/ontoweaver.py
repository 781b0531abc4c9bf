from django import forms

from kgportal.web.forms import EncodingField
from projects.wizard.forms.fields import FilesField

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
