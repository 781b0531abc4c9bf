from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from pydantic import BaseModel

from kgportal.formats.documents import Document, ProblemsError, to_yaml

ESCAPES = {"\n": "\\n", "\t": "\\t"}
"""How a text field shows what cannot be typed into it."""
UNESCAPED = {shown: real for real, shown in ESCAPES.items()}


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or ()]


class _Lines(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3, "class": "mono"}), **options)

    def prepare_value(self, value: Any) -> str:
        return value or "" if isinstance(value, str) or not value else self.show(value)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.prepare_value(initial).strip().splitlines() != (data or "").strip().splitlines()

    def show(self, value: Any) -> str:
        raise NotImplementedError


class ListField(_Lines):
    """One item a line."""

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]

    def show(self, value: list[str]) -> str:
        return "\n".join(value)


class PairsField(_Lines):
    """`name: value` a line. A repeated name gives a list."""

    def clean(self, value: Any) -> dict[str, Any]:
        pairs: dict[str, list[str]] = {}
        for number, line in enumerate(super().clean(value).splitlines(), 1):
            name, colon, given = line.partition(":")
            if line.strip() and not (colon and name.strip()):
                raise forms.ValidationError(f"Line {number} needs a name, a colon and a value.")
            if line.strip():
                pairs.setdefault(name.strip(), []).append(given.strip())
        return {name: values if len(values) > 1 else values[0] for name, values in pairs.items()}

    def show(self, value: dict[str, Any]) -> str:
        return "\n".join(f"{name}: {each}" for name, given in value.items() for each in as_list(given))


class TranslationsField(_Lines):
    """`text => replacement` a line. Not a colon, since texts are often addresses."""

    def clean(self, value: Any) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for number, line in enumerate(super().clean(value).splitlines(), 1):
            old, arrow, new = map(str.strip, line.partition("=>"))
            if line.strip() and not (old and arrow):
                raise forms.ValidationError(f"Line {number} needs a text, => and its replacement.")
            if old and pairs.setdefault(old, new) != new:
                raise forms.ValidationError(f"Line {number} gives '{old}' a second replacement.")
        return pairs

    def show(self, value: Any) -> str:
        pairs = value.items() if isinstance(value, dict) else ()
        return "\n".join(f"{old} => {'' if new is None else new}" for old, new in pairs)


class YamlField(_Lines):
    def clean(self, value: Any) -> Any:
        try:
            return Document.parse(super().clean(value)).data
        except ProblemsError as error:
            raise forms.ValidationError(str(error)) from None

    def show(self, value: Any) -> str:
        return to_yaml(value)


def text(
    label: str, help_text: str = "", among: str = "", strip: bool = True, **attrs: str
) -> forms.CharField:
    """An optional text. `among` is the id of a datalist."""
    attrs |= {"list": among, "autocomplete": "off"} if among else {}
    widget = forms.TextInput(attrs)
    return forms.CharField(label=label, help_text=help_text, required=False, strip=strip, widget=widget)


def choice(label: str, choices: Any = (), help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, help_text=help_text, required=False)


def help_of(model: type[BaseModel], key: str) -> str:
    return model.model_fields[key].description or ""


def as_list(data: Any) -> list[Any]:
    if isinstance(data, list):
        return [item for each in data for item in as_list(each)]
    return [] if data is None else [data]


def put(section: dict[str, Any], key: str, value: Any) -> None:
    """Set a key in its place, or remove it if the value is empty."""
    if value in (None, "", [], {}):
        section.pop(key, None)
    else:
        section[key] = value
