"""A value's steps. Their fields come from the options that their classes declare, a plug-in's too."""

from inspect import cleandoc
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django import forms
from pydantic.fields import FieldInfo

from mappings.language.steps.base import Step
from mappings.language.steps.registry import kinds, read_step
from projects.wizard.forms.context import FormContext, SubForm
from projects.wizard.forms.fields import (
    ESCAPES,
    UNESCAPED,
    ListField,
    TranslationsField,
    YamlField,
    as_list,
    choice,
    put,
    text,
)


def name_of(written: Any) -> str:
    return str(next(iter(written), "") if isinstance(written, dict) else written)


def title_of(name: str) -> str:
    return (kinds()[name].title if name in kinds() else "") or name.replace("_", " ").capitalize()


class StepForm(SubForm):
    def __init__(self, context: FormContext, prefix: str, raw: Any) -> None:
        self.raw, self.name = raw, name_of(raw)
        self.title, self.kind = title_of(self.name), kinds().get(self.name, Step)
        self.about = "" if self.kind is Step else cleandoc(self.kind.__doc__ or "").partition("\n")[0]
        given = self.kind.expand(raw.get(self.name) if isinstance(raw, dict) else None)
        self.given: dict[str, Any] = given if isinstance(given, dict) else {}
        options = {info.alias or name: info for name, info in self.kind.model_fields.items()}
        fields = {key: _field(key, info) for key, info in options.items()}
        self.defaults = {key: info.default for key, info in options.items()}
        initial = {key: _shown(fields[key], self.given.get(key), info) for key, info in options.items()}
        super().__init__(context, prefix, initial)
        self.fields.update(fields)

    @property
    def problem(self) -> str:
        """Such as an option that has yet to be filled in."""
        try:
            read_step(self.raw)
        except ValueError as error:
            return str(error).removeprefix(f"{self.name}: ")
        return ""

    def result(self) -> Any:
        """The step as a mapping spells it, as briefly as it can."""
        if not self.has_changed():
            return self.raw
        options = dict(self.given)
        for key in self.changed_data:
            value = self.cleaned_data[key]
            value = UNESCAPED.get(value, value) if isinstance(value, str) else value
            put(options, key, None if value == self.defaults[key] else value)
        if self.name == "lookup":
            self.context.declare_table(options.get("table", "").strip())
        if list(options) == [self.kind.main] and isinstance(options[str(self.kind.main)], str | list):
            return {self.name: options[str(self.kind.main)]}
        return {self.name: options} if options else self.name


class StepForms(SubForm):
    """The steps of one value, and the choice of one more."""

    add = choice("Add a step")

    def __init__(self, context: FormContext, prefix: str, raw: Any) -> None:
        super().__init__(context, prefix, {})
        self.raw = raw
        self.rows = [StepForm(context, f"{prefix}-{n}", each) for n, each in enumerate(as_list(raw))]
        self.offer("add", [("", "Choose…"), *((name, title_of(name)) for name in kinds())])

    @property
    def unfinished(self) -> bool:
        return any(row.errors or row.problem for row in self.rows)

    @property
    def touched(self) -> bool:
        """Whether the curator is working on these steps."""
        pressed = (self.context.data.get(button, "") for button in ("drop", "raise", "try"))
        return any(form.has_changed() for form in (self, *self.rows)) or any(
            f"{target}-".startswith(f"{self.prefix}-") for target in pressed
        )

    def result(self) -> Any:
        steps: list[Any] = []
        for row in self.rows:
            if not row.removed:
                raised = self.context.data.get("raise") == row.prefix
                steps.insert(-1 if raised else len(steps), row.result())
        steps += filter(None, [self.cleaned_data["add"]])
        return self.raw if steps == as_list(self.raw) else steps


def _field(key: str, info: FieldInfo) -> forms.Field:
    label, help_text = info.title or key.replace("_", " ").capitalize(), info.description or ""
    kind = _bare(info.annotation)
    items = [*map(_bare, get_args(kind))]
    if get_origin(kind) is Literal:
        blank = [] if info.default in items else [("", "")]
        return choice(label, [*blank, *((each, str(each).capitalize()) for each in items)], help_text)
    if kind is bool:
        return forms.BooleanField(label=label, help_text=help_text, required=False)
    if kind in (str, int, float):
        return text(label, help_text, among="tables" if key == "table" else "", strip=False)
    if get_origin(kind) is list and items[0] in (str, int, float):
        return ListField(label=label, help_text=help_text or "One a line.")
    if get_origin(kind) is dict and items == [str, str]:
        return TranslationsField(label=label, help_text=help_text or "One a line, as Y => yes.")
    return YamlField(label=label, help_text=help_text)


def _bare(annotation: Any) -> Any:
    """The type without its constraints, and without None as an alternative."""
    others = [each for each in get_args(annotation) if each is not NoneType]
    optional = get_origin(annotation) in (Union, UnionType) and len(others) == 1
    return _bare(others[0]) if optional or get_origin(annotation) is Annotated else annotation


def _shown(field: forms.Field, given: Any, info: FieldInfo) -> Any:
    value = info.get_default(call_default_factory=True) if given is None and not info.is_required() else given
    if isinstance(field, forms.BooleanField):
        return str(value).lower() in ("true", "yes", "on", "1")
    if isinstance(field, ListField):
        return [*map(str, as_list(value))]
    return ESCAPES.get(value, value) if isinstance(value, str) else value
