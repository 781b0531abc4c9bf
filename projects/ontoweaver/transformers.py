"""Each of OntoWeaver's transformers as values of a mapping."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from string import Formatter
from typing import Any

from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.documents import Document, ProblemsError
from kgportal.text import clean
from mappings.language.patterns import Pattern
from mappings.language.scalars import as_list
from mappings.language.values import Value
from projects.ontoweaver.checks import rules_of
from projects.ontoweaver.dialect import KEYWORDS, Transformer, named, one, printed, several, text_of
from projects.ontoweaver.findings import Findings
from projects.ontoweaver.inputs import NULL_WORDS, DataFile
from projects.ontoweaver.translations import TranslationTables

Options = dict[str, Any]

_TRANSLATE = "translations translations_file translate_from translate_to on_unknown_value sep"
OPTIONS = {
    "map": "",
    "rowIndex": "",
    "split": "separator",
    "cat": "",
    "cat_format": "format_string",
    "string": "value",
    "replace": "forbidden substitute",
    "translate": _TRANSLATE,
    "boolean": "consider_true consider_false output_true output_false",
    "lower": "",
    "upper": "",
    "capitalize": "",
    "lower_capitalize": "",
    "nested": "",
    "split_translate": f"separator {_TRANSLATE}",
    "split_replace": "separator forbidden substitute",
    "split_nested": "separator",
    "maths": "operation",
    "western_name": "",
    "compose": "call",
}
_CASES = {"lower": "lower", "upper": "upper", "capitalize": "capitalize", "lower_capitalize": "capitalize"}
_BRACED = {"cat_format": "format_string", "maths": "operation"}
_PASSED_ON = "__ONTOWEAVER_COMPOSE_COLUMN_TAG__"
_UNKNOWN = {"skip": "drop", "keep": "keep", "error": "fail"}


@dataclass
class BuiltValue:
    """One of a transformer's values."""

    value: Options
    late: list[Any] = field(default_factory=list)
    """A change of letter case, which comes after `match` and `validate_output` have seen the value."""
    many: bool = False

    def whole(self, further: list[Any] | None = None) -> Any:
        steps = self.late + (further or [])
        if not steps:
            return shortest(self.value)
        if "rules" in self.value:
            return {"first": self.value, "steps": steps}
        return self.value | {"steps": self.value.get("steps", []) + steps}


def shortest(value: Options) -> Any:
    return value["column"] if list(value) == ["column"] else value


def literal(text: str) -> str:
    """Text as it stands in a template."""
    return text.replace("{", "{{").replace("}", "}}")


def columns_read(transformer: Transformer) -> list[str]:
    try:
        name, options = _calls(transformer.name, transformer.options)[0]
        if name in _BRACED:
            columns = [part[1] for part in Formatter().parse(one(options, _BRACED[name]) or "") if part[1]]
        else:
            columns = [] if name in ("rowIndex", "string") else transformer.columns
    except (PortalError, ValueError):  # Converting it says why.
        return []
    columns = columns[:1] if name in ("nested", "split_nested") else columns
    return columns + ([transformer.matched] if transformer.matched else [])


def _calls(name: str, options: Options) -> list[tuple[str, Options]]:
    if name not in OPTIONS:
        raise PortalError(
            f"'{name}' is not one of OntoWeaver's own transformers.{did_you_mean(name, OPTIONS)} "
            "One that is written in Python has to be written again as a step."
        )
    if name != "compose":
        return [(name, options)]
    if not options.get("call"):
        raise PortalError("compose needs a list of transformers under call.")
    return [call for each in as_list(options["call"]) for call in _calls(*named(each))]


@dataclass
class ValueMaker:
    transformer: Transformer
    input: DataFile
    tables: TranslationTables
    findings: Findings

    def values(self) -> list[BuiltValue]:
        (name, options), *rest = calls = _calls(self.transformer.name, self.transformer.options)
        self._note_unused([(self.transformer.name, self.transformer.options), *calls])
        origins = self._origins(name, options)
        steps = self._steps(name, options)
        for call in rest:
            steps += self._passed_on(*call) + self._steps(*call)
        late = [steps.pop()] if calls[-1][0] in _CASES else []
        validation = self.transformer.options.get("validate_output")
        rules = rules_of(validation) if validation else {}
        if rules:
            self._note(
                "validate_output always applies here, and a value that fails it is dropped and logged."
            )
        many = any(each.startswith(("split", "nested")) for each, _ in calls)
        made = []
        for origin in origins:
            # The items of a list are its pieces, and are not split further.
            whole = name.startswith("split") and origin.get("column") in self.input.lists
            value = origin | {"steps": origin.get("steps", []) + steps[1 if whole else 0 :], "rules": rules}
            value = {key: each for key, each in value.items() if each}
            try:
                Document(value).read_as(Value)
            except ProblemsError as error:
                raise PortalError(" ".join(each.message for each in error.problems)) from None
            made.append(BuiltValue(value, late, many))
        return made

    def column(self, name: str) -> str:
        if name not in self.input.columns:
            raise PortalError(self.input.lacks(name))
        return self.input.columns[name]

    def _note(self, text: str) -> None:
        self.findings.note(self.transformer.place, text)

    def _note_unused(self, calls: list[tuple[str, Options]]) -> None:
        for name, options in calls:
            known = [*KEYWORDS, *OPTIONS[name].split()]
            for key in options:
                if key not in known:
                    self._note(f"The option '{key}' has no effect.{did_you_mean(str(key), known)}")

    def _origins(self, name: str, options: Options) -> list[Options]:
        match name:
            case "rowIndex":
                return [self._row_index()]
            case "string":
                return [{"constant": printed(options.get("value"), "value")}]
            case "cat_format" | "maths":
                return [
                    {"template" if name == "cat_format" else "compute": _braced(name, options, self.column)}
                ]
        wanted = self.transformer.columns[: 1 if name in ("nested", "split_nested") else None]
        if not wanted:
            raise PortalError("It names no column.")
        for column in wanted:
            if column not in self.input.columns:
                self._note(f"{self.input.lacks(column)} It gives nothing, as in OntoWeaver.")
        columns = [self.input.columns[each] for each in wanted if each in self.input.columns]
        if name in ("cat", "western_name") and len(columns) > 1:
            return [{"join": columns, "with": " " if name == "western_name" else ""}]
        return [{"column": column} for column in columns]

    def _row_index(self) -> Options:
        rows = self.input.row_numbers()
        if isinstance(rows, int):
            return {"compute": f"{{_row}} - {rows}"}
        table = self.tables.add("row-numbers", {str(row): str(index) for index, row in enumerate(rows)})
        self._note(
            f"Blank lines interrupt the rows, so the table {table} gives each row of this file its number."
        )
        return {"column": "_row", "steps": [{"lookup": {"table": table, "unknown": "fail"}}]}

    def _passed_on(self, name: str, options: Options) -> list[Any]:
        """The steps that replace a transformer's own input when `compose` feeds it the previous value."""

        def column(field: str) -> str:
            if field != _PASSED_ON:
                raise PortalError(f"Only the first transformer of compose can read the column '{field}'.")
            return "value"

        if name in ("rowIndex", "nested", "split_nested"):
            raise PortalError(f"'{name}' can only be the first transformer of compose.")
        if name == "string":
            return [{"format": literal(printed(options.get("value"), "value"))}]
        if name in _BRACED:
            return [{"format" if name == "cat_format" else "compute": _braced(name, options, column)}]
        return []

    def _steps(self, name: str, options: Options) -> list[Any]:
        if name.startswith("split_"):
            return self._steps("split", options) + self._steps(name.removeprefix("split_"), options)
        match name:
            case "split":
                return [self._split(one(options, "separator") or r"\s"), {"skip": NULL_WORDS}]
            case "replace":
                pattern = one(options, "forbidden") or "[^a-zA-Z0-9_`.()]"
                return [{"replace": {"pattern": pattern, "with": one(options, "substitute") or ""}}]
            case "translate":
                return [self._translate(options)]
            case "boolean":
                return [_boolean(options)]
            case "nested":
                keys = [
                    f'"{key}"' if not re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else key
                    for key in self.transformer.columns[1:]
                ]
                return [{"json": ".".join(keys)}] if keys else []
            case "maths":
                return [] if _is_whole(one(options, "operation") or "") else ["float"]
            case "western_name":
                return ["person_name"]
        return [_CASES[name]] if name in _CASES else []

    def _split(self, separator: str) -> Options:
        if not re.search(r"[\\|.^$*+?{}\[\]()]", separator):
            return {"split": separator}
        try:
            everywhere = separator.strip() == "." or separator.strip() == "|" or Pattern(separator).covers("")
        except PortalError:
            everywhere = True
        if not everywhere:
            return {"split": {"pattern": separator}}
        self._note(f"The separator '{separator}' is taken as text. OntoWeaver takes it as a pattern.")
        return {"split": separator}

    def _translate(self, options: Options) -> Options:
        policy = one(options, "on_unknown_value") or "skip"
        if policy not in _UNKNOWN:
            raise PortalError(f"on_unknown_value is '{policy}', and can be {', '.join(_UNKNOWN)}.")
        pairs = options.get("translations")
        if bool(pairs) == bool(options.get("translations_file")) or not isinstance(pairs or {}, dict):
            raise PortalError("Give either translations, as a map, or translations_file.")
        if not pairs:
            return {"lookup": {"table": self.tables.from_file(options), "unknown": _UNKNOWN[policy]}}
        values = {}
        for old, new in pairs.items():
            text = "" if new is None else printed(new, "translations")
            values[clean(text_of(old, "translations"))] = "" if text in NULL_WORDS else text
        return {"translate": {"values": values, "unknown": _UNKNOWN[policy]}}


def _boolean(options: Options) -> Options:
    values: dict[str, str] = {}
    for side in ("false", "true"):
        if not several(options, f"consider_{side}"):
            raise PortalError("boolean needs consider_true and consider_false.")
        output = printed(options.get(f"output_{side}") or side, f"output_{side}")
        for each in as_list(options[f"consider_{side}"]):
            values |= {clean(spelling): output for spelling in (str(each), printed(each, side))}
    return {"translate": {"values": values, "unknown": "drop"}}


def _braced(name: str, options: Options, column: Callable[[str], str]) -> str:
    written = text_of(options.get(_BRACED[name]), _BRACED[name])
    try:
        parts = list(Formatter().parse(written))
    except ValueError as error:
        raise PortalError(f"'{written}' is not a format string: {error}.") from None
    template = ""
    for before, key, format, conversion in parts:
        if format not in (None, "", "s") or conversion not in (None, "s"):
            raise PortalError(
                f"In '{written}', the formatting of {{{key}}} has no counterpart in a template."
            )
        template += literal(before) + ("" if key is None else f"{{{column(key)}}}")
    return template


def _is_whole(operation: str) -> bool:
    """Whether OntoWeaver prints the result without a decimal point, as it does what round and trunc give."""

    def whole(node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Name("abs"), [operand]) | ast.UnaryOp(_, operand):
                return whole(operand)
            case ast.Call(ast.Name(function)):
                return function in ("round", "trunc")
            case ast.BinOp(left, sign, right):
                return not isinstance(sign, ast.Div) and whole(left) and whole(right)
        return False

    try:
        return whole(
            ast.parse(re.sub(r"\{[^{}]*\}", "x", operation).replace("^", "**").strip(), mode="eval").body
        )
    except (SyntaxError, RecursionError):  # Checking the value says so.
        return False
