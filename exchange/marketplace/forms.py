from typing import Any

from django import forms

from exchange.models.marketplace import Category, Target
from ingest.models import Source
from mappings.models import NAME, NodeEntry, Property


class TargetForm(forms.Form):
    name = Target._meta.get_field("name").formfield()
    url = Target._meta.get_field("url").formfield()
    username = Target._meta.get_field("username").formfield()
    password_env = Target._meta.get_field("password_env").formfield()

    def __init__(self, data: Any = None, target: Target | None = None) -> None:
        super().__init__(data, initial=vars(target) if target else None)
        if target:
            del self.fields["name"]


def _sources() -> list[tuple[str, str]]:
    return [(each.name, str(each)) for each in Source.objects.exclude(published=None)]


def _types() -> list[tuple[str, str]]:
    names = NodeEntry.objects.order_by("type__name").values_list("type__name", flat=True).distinct()
    return [("", "The source's main type"), *((name, name) for name in names)]


def _texts() -> list[tuple[str, str]]:
    names = Property.objects.filter(kind=Property.Kind.TEXT).exclude(name=NAME).values_list("name", flat=True)
    return [("", "description, if there is one"), *((name, name) for name in names)]


class PushForm(forms.Form):
    source = forms.ChoiceField(choices=_sources)
    category = forms.ChoiceField(choices=Category.choices, help_text="What its new items are, there.")
    type = forms.ChoiceField(label="Records to send", choices=_types, required=False)
    description = forms.ChoiceField(label="Property that describes them", choices=_texts, required=False)


class VocabularyImportForm(forms.Form):
    vocabularies = forms.CharField(
        initial="sshoc-keyword",
        required=False,
        help_text="Their codes there, with commas. Empty: all of them.",
    )

    def clean_vocabularies(self) -> list[str]:
        return self.cleaned_data["vocabularies"].replace(",", " ").split()
