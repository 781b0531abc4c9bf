"""How a source's files become rows."""

from typing import Any

from django import forms

from ingest.readers.registry import formats
from ingest.readers.spec import ReadSpec
from kgportal.formats.documents import Document, ProblemsError
from projects.wizard.forms.fields import PairsField, choice, help_of, put, text

ALWAYS = ("format", "date_order", "decimal")
_ORDERS = {"": "Not set", "dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}


class ReadForm(forms.Form):
    format = choice("Format")
    records = text("Rows", among="records")
    sheet = text("Sheet", among="sheets")
    header_row = forms.IntegerField(label="Header row", required=False, min_value=0)
    delimiter = text("Delimiter", strip=False)
    quote = text("Quote")
    encoding = text("Encoding")
    date_order = choice("Order in dates", _ORDERS.items())
    decimal = choice("Decimal mark", [("", "Not set"), (".", "Point: 1.5"), (",", "Comma: 1,5")])
    namespaces = PairsField(label="Namespaces")
    base = text("Base IRI")
    query = forms.CharField(required=False, widget=forms.Textarea({"rows": 3, "class": "mono"}))

    def __init__(self, data: Any, before: dict[str, Any], found: str | None) -> None:
        """`found` is the files' format, if that is known. It decides which options are offered."""
        self.before = before
        initial = Document(before).read_as(ReadSpec).model_dump()
        super().__init__(
            data, initial=initial | {"delimiter": (initial["delimiter"] or "").replace("\t", "tab")}
        )
        known = next((each for each in formats() if each.name == found), None)
        automatic = f"Automatic ({known.label})" if known and not initial["format"] else "Automatic"
        options = [("", automatic), *((each.name, each.label) for each in formats())]
        self.fields["format"].choices = options  # type: ignore[attr-defined]
        for name in list(self.fields):
            self.fields[name].help_text = help_of(ReadSpec, name)
            if known and name not in (*ALWAYS, *known.settings, *before):
                del self.fields[name]

    def clean(self) -> None:
        read = dict(self.before)
        for name, value in self.cleaned_data.items():
            put(read, name, value)
        try:
            self.read = Document(read).read_as(ReadSpec).model_dump(exclude_defaults=True)
        except ProblemsError as error:
            for problem in error.problems:
                name = str(problem.path[0]) if problem.path else ""
                self.add_error(name if name in self.fields else None, problem.message)
