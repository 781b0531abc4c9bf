"""Values and conditions: the rows that node entries and edges are made of."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kgportal.formats.documents import Document, ProblemsError
from mappings.language.values import Value
from mappings.models import Property
from projects.wizard.forms.context import FormContext, SubForm
from projects.wizard.forms.fields import ESCAPES, UNESCAPED, as_list, choice, put, text
from projects.wizard.forms.steps import StepForms, name_of

if TYPE_CHECKING:
    from projects.wizard.effects import Effect

ORIGINS = {"column": "Column", "template": "Template", "constant": "Constant"}
CONCEPT_OPTIONS = ("table", "unmatched", "language")
SHOWN = (*ORIGINS, "split", "steps", "prefix", "as", *CONCEPT_OPTIONS)
TESTS = {
    "eq": "is",
    "ne": "is not",
    "in": "is one of (a|b)",
    "matches": "matches the pattern",
    "unlike": "does not match the pattern",
    "lt": "is less than",
    "le": "is at most",
    "gt": "is greater than",
    "ge": "is at least",
}
_FUSE = [("" if rule == Property.Fuse.PRIORITY else rule, label) for rule, label in Property.Fuse.choices]
_POLICIES = {"": "Become keyword candidates", "ignore": "Are ignored", "fail": "Fail the run"}


class ValueForm(SubForm):
    """One value. `property` is the one that it fills: empty for a row to be filled in, None for an id."""

    name = text("Property", among="properties")
    holds = choice("Type of value")
    origin = choice("From", ORIGINS.items())
    source = text("Column or text", among="columns", strip=False)
    split = text("Split at", strip=False)
    lead = text("Prefix", "Put before each value.", strip=False)
    table = text("Value table", "Its rules come first. A new name makes an empty table.", among="tables")
    unmatched = choice("Values that match nothing")
    fuse = choice("When rows give different values")
    language = text("Language", "Labels in it are tried first.", placeholder="en")

    def __init__(
        self,
        context: FormContext,
        prefix: str,
        raw: Any,
        property: str | None = None,
        *,
        concepts: bool = False,
    ) -> None:
        """With `concepts`, it must fill a property that takes them."""
        self.raw, self.property = raw, property
        self.given: dict[str, Any] = dict(raw) if isinstance(raw, dict) else {"column": raw} if raw else {}
        origin = next((key for key in ORIGINS if self.given.get(key) is not None), None)
        self.unshown = [key for key in self.given if key not in SHOWN]
        self.fixed = bool(self.given) and not isinstance(self.given.get(origin or ""), str)
        """Whether it comes from something that only the YAML view can show."""
        policy = self.given.get("unmatched")
        initial = {
            "name": property,
            "holds": context.holds(property or ""),
            "fuse": context.additions["properties"].get(property or "", {}).get("fuse", ""),
            "origin": origin or "column",
            "source": "" if self.fixed else self.given.get(origin or ""),
            "split": ESCAPES.get(str(self.given.get("split")), self.given.get("split")),
            "lead": self.given.get("prefix"),
            "table": self.given.get("table"),
            "unmatched": f"vocabulary:{policy.get('vocabulary')}" if isinstance(policy, dict) else policy,
            "language": self.given.get("language"),
        }
        super().__init__(context, prefix, initial | ({"unmatched": ""} if policy == "keyword" else {}))
        self.steps = StepForms(context, f"{prefix}-s", self.given.get("steps"))
        self.samples = context.samples
        opened = [code for code, closed in context.closed.items() if not closed]
        holds = context.holds_choices()
        self.offer("holds", [holds[0], holds[-1]] if concepts else holds)
        self.offer("fuse", _FUSE)
        if concepts:
            self.fields["holds"].label = "Vocabulary"
        self.offer(
            "unmatched",
            [*_POLICIES.items(), *((f"vocabulary:{c}", f"Become candidates in {c}") for c in opened)],
        )
        self.known = context.holds_in_words(property) if property in context.schema.properties else ""
        self.concepts = (
            concepts or context.takes_concepts(property or "") or any(map(self.given.get, CONCEPT_OPTIONS))
        )
        self.column = context.columns.get(str(self.given.get("column")).casefold())
        absent = {
            "name": property is None,
            "holds": property is None or self.known,
            "fuse": property is None or self.known or self.concepts,
            **dict.fromkeys(("origin", "source"), self.fixed),
            **dict.fromkeys(CONCEPT_OPTIONS, not self.concepts),
        }
        for name in filter(absent.get, absent):
            del self.fields[name]

    def clean(self) -> None:
        data = self.cleaned_data
        if self.property is not None and not data.get("name") and data.get("source"):
            data["name"] = self.property or data["source"].strip()

    def result(self) -> Any:
        """The value as a mapping spells it; None if it is removed or empty."""
        data, changed, value = self.cleaned_data, self.changed_data, dict(self.given)
        if self.removed or not (
            self.fixed or data["source"].strip() or (self.given and "source" not in changed)
        ):
            return None
        steps = self.steps.result()
        if not set(changed) - {"name", "holds", "fuse"} and steps == self.given.get("steps"):
            return self.raw
        if {"origin", "source"} & set(changed):
            origin = data["origin"] or "column"
            own = data["source"] if origin == "constant" else data["source"].strip()
            value = {origin: own} | {key: each for key, each in value.items() if key not in ORIGINS}
        if "table" in changed:
            self.context.declare_table(data["table"])
        policy, _, code = data.get("unmatched", "").partition(":")
        options = {
            "split": ("split", UNESCAPED.get(data["split"], data["split"])),
            "lead": ("prefix", data["lead"]),
            "table": ("table", data.get("table")),
            "unmatched": ("unmatched", {"vocabulary": code} if code else policy),
            "language": ("language", data.get("language")),
        }
        for name in filter(changed.__contains__, options):
            put(value, *options[name])
        put(value, "steps", steps)
        return value["column"] if value.keys() == {"column"} else value

    def in_words(self) -> str:
        """Where a `fixed` value comes from."""
        try:
            return Document(self.given).read_as(Value).in_words()
        except ProblemsError:
            return ", ".join(self.unshown)

    def summary(self) -> str:
        """What is set among the options that are folded away."""
        others = [key for key in self.given if key not in (*ORIGINS, "split", "steps", "as")]
        return ", ".join(
            filter(None, [self.initial["fuse"], *(step.title for step in self.steps.rows), *others])
        )

    @property
    def open(self) -> bool:
        return bool(self.errors) or self.steps.unfinished or self.steps.prefix in self.context.opened

    @cached_property
    def effects(self) -> "list[Effect]":
        from projects.wizard.effects import effects_of

        return effects_of(self.given, self.samples, self.context.decimal)

    @cached_property
    def examples(self) -> "list[Effect]":
        """What its split and steps make of a few texts."""
        from projects.wizard.effects import examples_of

        return examples_of(self.effects) if self.steps.rows or self.given.get("split") else []


class ValueForms:
    """The value or values of an id or a name."""

    def __init__(self, context: FormContext, prefix: str, raw: Any) -> None:
        self.raw = raw
        self.rows = [
            ValueForm(context, f"{prefix}-{n}", each) for n, each in enumerate(as_list(raw) or [None])
        ]

    def result(self) -> Any:
        return _spelled([row.result() for row in self.rows], self.raw)


class PropertyForms:
    """Properties with their values, and an empty row for one more."""

    def __init__(
        self, context: FormContext, prefix: str, raw: dict[str, Any] | None, *, concepts: bool = False
    ) -> None:
        self.context, self.raw, self.concepts = context, raw or {}, concepts
        pairs = [(name, value) for name, values in self.raw.items() for value in as_list(values)]
        self.rows = [
            ValueForm(context, f"{prefix}-{n}", value, name, concepts=concepts)
            for n, (name, value) in enumerate(pairs)
        ]
        self.blank = ValueForm(context, f"{prefix}-new", None, "", concepts=concepts)

    def result(self) -> dict[str, Any]:
        values: dict[str, list[Any]] = defaultdict(list)
        for row in self.rows if self.concepts and self.rows else (*self.rows, self.blank):
            if (value := row.result()) is None:
                continue
            name = row.cleaned_data["name"] or row.property or ""
            values[name].append(value)
            data, declared = row.cleaned_data, {"name", "holds"} & set(row.changed_data) or row is self.blank
            if declared:
                holds, column = data.get("holds", ""), data.get("source", "")
                if self.concepts and not (holds or self.context.takes_concepts(name)):
                    holds = self.context.likeliest_vocabulary(column)
                self.context.declare_property(name, holds, column, _splits(value))
            elif _splits(value) and not _splits(row.raw):
                self.context.allow_several(name)
            if "fuse" in row.changed_data or (declared and data.get("fuse")):
                self.context.declare_fuse(name, data["fuse"])
        return {name: _spelled(each, self.raw.get(name)) for name, each in values.items()}


class ConditionForm(SubForm):
    column = text("Column", among="columns")
    test = choice("Test", TESTS.items())
    operand = text("Text", strip=False)

    def __init__(self, context: FormContext, prefix: str, column: str, test: str, operand: Any) -> None:
        self.raw = operand
        shown = "|".join(map(str, as_list(operand)))
        super().__init__(context, prefix, {"column": column, "test": test, "operand": shown})
        self.offer("test", list(TESTS.items()))

    def clean(self) -> None:
        if self.cleaned_data.get("operand") and not self.cleaned_data.get("column"):
            self.add_error("column", "Name the column to test.")

    def result(self) -> Any:
        operand = self.cleaned_data["operand"]
        if self.initial["column"] and not {"test", "operand"} & set(self.changed_data):
            return self.raw
        return [each.strip() for each in operand.split("|")] if self.cleaned_data["test"] == "in" else operand


class ConditionForms:
    def __init__(self, context: FormContext, prefix: str, raw: dict[str, Any] | None) -> None:
        self.raw = raw or {}
        tests = [(column, *test) for column, given in self.raw.items() for test in _tests(given).items()]
        self.rows = [ConditionForm(context, f"{prefix}-{n}", *each) for n, each in enumerate(tests)]
        self.blank = ConditionForm(context, f"{prefix}-new", "", "eq", "")
        self.every = [*self.rows, self.blank]

    def result(self) -> dict[str, Any]:
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for row in self.every:
            if row.cleaned_data["column"] and not row.removed:
                found[row.cleaned_data["column"]][row.cleaned_data["test"] or "eq"] = row.result()
        return {
            column: self.raw[column] if column in self.raw and tests == _tests(self.raw[column]) else tests
            for column, tests in found.items()
        }

    def repeats(self) -> list[ConditionForm]:
        """Rows that would silently replace an earlier one."""
        rows = [row for row in self.every if row.cleaned_data["column"] and not row.removed]
        keys = [(row.cleaned_data["column"], row.cleaned_data["test"]) for row in rows]
        return [row for index, row in enumerate(rows) if keys[index] in keys[:index]]


def _splits(value: Any) -> bool:
    given = value if isinstance(value, dict) else {}
    return "split" in given or any(name_of(each).startswith("split") for each in as_list(given.get("steps")))


def _tests(condition: Any) -> dict[str, Any]:
    return condition if isinstance(condition, dict) else {"eq": condition}


def _spelled(values: list[Any], before: Any) -> Any:
    values = [value for value in values if value is not None]
    return before if values == as_list(before) else values[0] if len(values) == 1 else values
