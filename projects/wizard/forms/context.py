import re
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from django import forms

from mappings.models import Property, Table
from mappings.models.schema import Schema
from projects.wizard.additions import SECTIONS, Additions, allowed_vocabularies
from projects.wizard.forms.fields import put
from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary

if TYPE_CHECKING:
    from projects.wizard.profiles import Column

KINDS = {kind: label for kind, label in Property.Kind.choices if kind != Property.Kind.CONCEPT}


class FormContext:
    """What the forms of one mapping share: the request's data, the portal's choices, and the additions."""

    def __init__(self, data: Any, additions: Additions, columns: "list[Column]") -> None:
        self.columns = {column.name.casefold(): column for column in columns}
        self.samples = {name: column.samples for name, column in self.columns.items()}
        self.decimal: str | None = None
        self.opened: set[str] = set()
        """The prefixes of the steps that the curator has just worked on, which stay unfolded."""
        self.data: Any = None if data is None else data.dict()
        self.schema = Schema.read()
        self.additions = {section: deepcopy(additions.get(section, {})) for section in (*SECTIONS, "tables")}
        self.tables = list(Table.objects.filter(property=None).values_list("name", flat=True))
        self.closed = dict(Vocabulary.objects.values_list("code", "closed"))
        self.types, self.properties, self.relations = (
            [name for name, each in elements.items() if each.active]
            for elements in (self.schema.types, self.schema.properties, self.schema.relations)
        )
        self.forms: list[forms.Form] = []
        self._allowed = allowed_vocabularies()

    def holds_choices(self) -> list[Any]:
        return [
            ("", "Automatic"),
            ("One value", list(KINDS.items())),
            ("Several values", [(f"many:{kind}", f"{label}, several") for kind, label in KINDS.items()]),
            ("Concepts of a vocabulary", [(f"vocabulary:{code}", code) for code in self.closed]),
        ]

    def holds(self, name: str) -> str:
        """Which of `holds_choices` a property of the draft has."""
        declared = self.additions["properties"].get(name)
        if declared is None:
            return ""
        if codes := declared.get("vocabularies"):
            return f"vocabulary:{codes[0]}"
        return ("many:" if declared.get("many") else "") + declared.get("type", "text")

    def holds_in_words(self, name: str) -> str:
        """Of a property that the schema has."""
        property = self.schema.properties[name]
        if property.takes_concepts:
            return ", ".join(sorted(self._allowed[name])) or "Concepts"
        return property.get_kind_display() + (", several" if property.many else "")

    def takes_concepts(self, name: str) -> bool:
        known = self.schema.properties.get(name)
        return known.takes_concepts if known else self.holds(name).startswith("vocabulary:")

    def declare_property(self, name: str, holds: str, column: str, split: bool) -> None:
        """Without `holds`, it is what the draft has for the name, else what suits the column."""
        group, _, kind = holds.rpartition(":")
        if name in self.schema.properties or (not holds and name in self.additions["properties"]):
            return
        profile = None if holds else self.columns.get(column.strip().casefold())
        many = group or (not holds and split) or (profile and profile.many)
        plain = {"type": kind or (profile.kind if profile else "text")} | ({"many": True} if many else {})
        self.additions["properties"][name] = {"vocabularies": [kind]} if group == "vocabulary" else plain

    def likeliest_vocabulary(self, column: str) -> str:
        """Which of `holds_choices` has most of a column's values as concepts."""
        profile = self.columns.get(column.strip().casefold())
        best = max(profile.coverage if profile else (), key=lambda each: each.share, default=None)
        return f"vocabulary:{best.vocabulary if best and best.share else KEYWORD_VOCABULARY}"

    def declare_fuse(self, name: str, rule: str) -> None:
        if name in self.additions["properties"]:
            put(self.additions["properties"][name], "fuse", rule)

    def allow_several(self, name: str) -> None:
        """A new property whose values are now split would otherwise keep one piece of each."""
        if "type" in (declared := self.additions["properties"].get(name, {})):
            declared["many"] = True

    def declare_type(self, name: str) -> None:
        if name and name not in self.schema.types:
            self.additions["types"].setdefault(name, {})

    def declare_table(self, name: str) -> None:
        if name and name not in self.tables:
            self.additions["tables"].setdefault(name, {})


class SubForm(forms.Form):
    """One of the many forms on the mapping page. It registers itself with their shared context."""

    def __init__(self, context: FormContext, prefix: str, initial: dict[str, Any]) -> None:
        super().__init__(context.data, prefix=prefix, initial=initial)
        for name, text in initial.items():
            # A browser takes the line breaks out of an input's text, which is not the curator's edit.
            key = self.add_prefix(name)
            if self.is_bound and isinstance(text, str) and self.data.get(key) == re.sub("[\r\n]", "", text):
                context.data[key] = text
        self.context = context
        context.forms.append(self)

    def offer(self, name: str, choices: list[Any]) -> None:
        """Set a field's choices. What the mapping says now is always one, so that it is not lost."""
        flat = [
            key for value, label in choices for key in (dict(label) if isinstance(label, list) else [value])
        ]
        now = self.initial.get(name)
        self.fields[name].choices = [*choices, *([(now, now)] if now and now not in flat else [])]  # type: ignore[attr-defined]

    @property
    def removed(self) -> bool:
        # A button named `remove` would hide the form's method of that name from htmx.
        return self.context.data.get("drop") == self.prefix
