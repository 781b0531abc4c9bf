"""YAML that people write: every scalar is text, and every problem is reported at its line."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any, ClassVar, Self, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from kgportal.errors import PortalError, did_you_mean
from kgportal.text import clean

Path = tuple[str | int, ...]
M = TypeVar("M", bound=BaseModel)

MOST_NODES = 100_000
MOST_CHARACTERS = 20_000_000
"""Aliases can make a few lines stand for billions of either."""


@dataclass(frozen=True)
class Problem:
    path: Path
    message: str
    file: str = ""
    line: int | None = None

    def __str__(self) -> str:
        keys = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in self.path)
        place = ", ".join(
            filter(None, [self.file, f"line {self.line}" if self.line else "", keys.lstrip(".")])
        )
        return f"{place}: {self.message}" if place else self.message


class ProblemsError(PortalError):
    """All that is wrong with one or more documents, a problem a line."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)))


class Section(BaseModel):
    """The base of the pydantic models for a document's maps. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True)

    main: ClassVar[str | None] = None
    """The key that a text sets, when it is written in place of the map."""

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return cls.expand(data)

    @classmethod
    def expand(cls, data: Any) -> Any:
        """The map that a shorter spelling stands for. A key with nothing after it is left out."""
        if data is None:
            return {}
        if cls.main and isinstance(data, str):
            return {cls.main: data}
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


@dataclass(frozen=True)
class Document:
    """Parsed YAML or JSON, with the line of each key, so that a problem can be reported where it is."""

    data: Any
    file: str = ""
    lines: dict[Path, int] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, file: str = "") -> Self:
        lines: dict[Path, int] = {}
        try:
            root = compose(text)
            return cls(_plain(root, (), lines) if root else {}, file, lines)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            cause = ", ".join(filter(None, [error.context, error.problem]))
            problem = Problem((), f"This is not valid YAML: {cause}.", file, mark.line + 1 if mark else None)
        except yaml.YAMLError as error:
            problem = Problem((), f"This is not valid YAML: {str(error).splitlines()[0]}.", file)
        except RecursionError:
            problem = Problem((), "It is nested too deeply, or an alias contains itself.", file)
        raise ProblemsError([problem])

    def located(self, problem: Problem) -> Problem:
        """The problem at its line, with its path as the author wrote it rather than as shorthands expand."""
        path: Path = ()
        here = self.data
        for part in problem.path:
            if (isinstance(here, dict) and part in here) or (
                isinstance(here, list) and isinstance(part, int) and part < len(here)
            ):
                path, here = (*path, part), here[part]  # type: ignore[index]
        return replace(problem, path=path, file=self.file, line=self.lines.get(path))

    def refuse(self, problems: Iterable[Problem]) -> None:
        """Raise if there is any problem."""
        if located := [self.located(problem) for problem in problems]:
            raise ProblemsError(dict.fromkeys(located))

    def read_as(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            problems = (Problem(each["loc"], _in_words(each, model)) for each in error.errors())
            raise ProblemsError(map(self.located, problems)) from None


def compose(text: str) -> yaml.Node | None:
    """The tree of a document whose aliases stay within the limits. Too deep a one raises RecursionError."""

    @cache
    def size(node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return 1, len(node.value)
        inner = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        sizes = [(1, 0), *map(size, inner)]
        nodes, characters = map(sum, zip(*sizes, strict=True))
        if nodes > MOST_NODES or characters > MOST_CHARACTERS:
            problem = f"it expands to over {MOST_NODES:,} values or {MOST_CHARACTERS:,} characters"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return nodes, characters

    if root := yaml.compose(text, yaml.BaseLoader):
        size(root)
    return root


def to_yaml(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=110)


def _plain(node: yaml.Node, path: Path, lines: dict[Path, int]) -> Any:
    def refuse(problem: str, at: yaml.Node) -> yaml.MarkedYAMLError:
        return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)

    lines.setdefault(path, node.start_mark.line + 1)
    if isinstance(node, yaml.ScalarNode):
        if "\0" in node.value:
            raise refuse("it holds a NUL character", node)
        return node.value if node.value or node.style else None
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*path, index), lines) for index, item in enumerate(node.value)]
    result: dict[str, Any] = {}
    for key_node, value in node.value:
        if not isinstance(key_node, yaml.ScalarNode):
            raise refuse("a key must be text; put a template in quotes", key_node)
        key = clean(key_node.value)
        if key in result:
            raise refuse(f"the key '{key}' appears twice", key_node)
        lines[(*path, key)] = key_node.start_mark.line + 1
        result[key] = _plain(value, (*path, key), lines)
    return result


def _keys_at(path: Path, schema: dict[str, Any]) -> set[str]:
    """Those that a JSON Schema allows there."""

    def forms(parts: Iterable[Any]) -> Iterator[dict[str, Any]]:
        for part in parts:
            if isinstance(part, dict):
                yield (part := schema["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part)
                yield from forms([*part.get("anyOf", ()), *part.get("oneOf", ())])

    here = list(forms([schema]))
    for step in path:
        inside = (
            part
            for each in here
            for part in (
                each.get("properties", {}).get(step),
                *each.get("patternProperties", {}).values(),
                each.get("additionalProperties"),
                each.get("items"),
            )
        )
        here = list(forms(inside)) or here  # A step may also be the name of a union's member.
    return {name for each in here for name in each.get("properties", ())}


def _in_words(error: ErrorDetails, model: type[BaseModel]) -> str:
    key = str(error["loc"][-1]) if error["loc"] else ""
    match error["type"]:
        case "extra_forbidden":
            known = _keys_at(error["loc"][:-1], model.model_json_schema()) - {key}
            return f"Unknown key '{key}'.{did_you_mean(key, known)}"
        case "missing":
            return f"'{key}' is missing."
        case "value_error":
            return str(error["ctx"]["error"])
        case "model_type" | "dict_type":
            return "Expected keys with values here."
        case "list_type":
            return "Expected a list here."
        case "string_type":
            return "Expected text here. Put it in quotes if it starts with a brace or a bracket."
        case "bool_parsing" | "bool_type":
            return "Expected true or false."
        case "int_parsing" | "int_type":
            return "Expected a whole number."
    return f"{error['msg'].replace('Input should be', 'Expected')}."
