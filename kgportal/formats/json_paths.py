"""JMESPath, with a limit on its work, and made to suit data whose shape varies from row to row.

Standard JMESPath gives nothing where a key holds a list instead of one object, or the reverse. Here a step
takes either, and a key that is not spelled exactly is compared as a table's header is.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError, UnknownFunctionError
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter

from kgportal.errors import PortalError
from kgportal.formats.tables.layout import column_key
from kgportal.jobs.cancellation import stop_if_cancelled

# Work is counted in steps: one for each part of an expression that is applied, and for each value made.
STEPS_PER_VALUE = 20
"""For each value of the input."""
SPARE_STEPS = 10_000
SPARE_STEPS_OF_A_BATCH = 2_000_000
_CHARACTERS_PER_VALUE = 32
_ORDINARY_LENGTH = 40
_STEPS_BETWEEN_CHECKS = 10_000

Node = dict[str, Any]

spelling_of = lru_cache(maxsize=4096)(column_key)


class LinkedText(str):
    """A text that also stands for an object, as an IRI does. A path can go on into that object."""

    __slots__ = ()

    def properties(self) -> dict[str, Any]:
        raise NotImplementedError


class JsonPath:
    def __init__(self, expression: str, *, standard: bool = False) -> None:
        """Raises ValueError unless it is JMESPath. With `standard`, only the limit sets it apart."""
        self.expression = expression
        self._interpreter = _LimitedInterpreter if standard else _LenientInterpreter
        try:
            self._tree = jmespath.compile(expression).parsed
        except (JMESPathError, RecursionError):
            raise ValueError(f"'{expression}' is not a JMESPath expression.") from None

    def search(self, document: Any) -> Any:
        """What it finds, or None. A PortalError names the expression."""
        return self._search([document], SPARE_STEPS)[0]

    def search_each(self, documents: Sequence[Any]) -> list[Any]:
        """`search` for a batch of rows, which share one limit."""
        return self._search(documents, SPARE_STEPS_OF_A_BATCH)

    def _search(self, documents: Sequence[Any], spare: int) -> list[Any]:
        interpreter, results = self._interpreter(_Budget(self.expression, documents, spare)), []
        for document in documents:
            try:
                results.append(interpreter.search(self._tree, document))
            except UnknownFunctionError:
                # A key such as `size(mb)` that this row lacks.
                results.append(None)
            except (JMESPathError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
                if not isinstance(error, JMESPathTypeError) or error.current_value is not None:
                    cause = str(error)[:300]
                    raise PortalError(f"'{self.expression}' cannot be worked out: {cause}") from error
                results.append(None)
        return results


def flatten(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from flatten(item)
    elif value is not None:
        yield value


def value_of(item: dict[str, Any], key: str) -> Any:
    """The value of the key, or else of those that differ from it only in case and spacing."""
    if key in item:
        return item[key]
    wanted = spelling_of(key)
    return _joined([value for other, value in item.items() if spelling_of(other) == wanted])


def _joined(values: list[Any]) -> Any:
    if len(values) == 1:
        return values[0]
    return list(flatten(values)) if values else None


def _sizes(values: Iterable[Any]) -> Iterator[int]:
    """A size for each value and all inside it. What is shared counts each time, as it would if written."""
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
        yield 1 + len(value) // _CHARACTERS_PER_VALUE if isinstance(value, str) else 1


class _Budget:
    def __init__(self, expression: str, documents: Sequence[Any], spare: int) -> None:
        self._expression, self._unmeasured, self._limit = expression, documents, spare
        self._spent = self._next_check = 0.0
        self.cost_of_a_part = min(1, _ORDINARY_LENGTH / len(expression))
        """A long expression, such as a filter with many alternatives, may apply each part to each value."""

    def spend(self, steps: float) -> None:
        self._spent += steps
        if self._spent > self._next_check:
            self._check()

    def spend_on(self, value: Any) -> None:
        for size in _sizes([value]):
            self.spend(size)

    def _check(self) -> None:
        stop_if_cancelled()
        if self._spent > self._limit:
            # Most searches end before this, and are spared measuring their input.
            self._limit += STEPS_PER_VALUE * sum(_sizes(self._unmeasured))
            self._unmeasured = ()
        if self._spent > self._limit:
            raise PortalError(
                f"'{self._expression}' needs more time or memory than an expression may have: over "
                f"{STEPS_PER_VALUE} steps for each value that it reads. Write a simpler one."
            )
        self._next_check = min(self._spent + _STEPS_BETWEEN_CHECKS, self._limit)


class _LimitedInterpreter(TreeInterpreter):
    def __init__(self, budget: _Budget) -> None:
        super().__init__()
        self._budget = budget
        self._document: Any = None

    def search(self, tree: Node, document: Any) -> Any:
        self._document = document
        found = self.visit(tree, document)
        self._budget.spend_on(found)
        return found

    def visit(self, node: Node, value: Any) -> Any:
        self._budget.spend(self._budget.cost_of_a_part)
        found = getattr(self, f"visit_{node['type']}")(node, value)
        # Only these can give more than they were given, and so double it again and again.
        if node["type"] in ("multi_select_list", "multi_select_dict", "function_expression"):
            self._budget.spend_on(found)
        return found

    def visit_function_expression(self, node: Node, value: Any) -> Any:
        name, arguments = node["value"], self._arguments(node, value)
        if (
            name == "join"
            and [type(each) for each in arguments[1:]] == [list]
            and isinstance(arguments[0], str)
        ):
            # Paid before it is made, since its length is a product.
            self._budget.spend(len(arguments[0]) * len(arguments[1]) // _CHARACTERS_PER_VALUE)
        return self._functions.call_function(name, arguments)

    def _arguments(self, node: Node, value: Any) -> list[Any]:
        return [self.visit(child, value) for child in node["children"]]

    def visit_given(self, node: Node, value: Any) -> Any:
        """A part of an expression that has been worked out already."""
        return node["value"]


class _LenientInterpreter(_LimitedInterpreter):
    def visit_field(self, node: Node, value: Any) -> Any:
        if isinstance(value, dict):
            return value_of(value, node["value"])
        if isinstance(value, LinkedText):
            return value_of(value.properties(), node["value"])
        if not isinstance(value, list):
            return None
        found = [each for item in value if (each := self.visit(node, item)) is not None]
        if not found:
            return None
        self._budget.spend(sum(len(each) for each in found if isinstance(each, list)))
        return list(flatten(found))

    def visit_value_projection(self, node: Node, value: Any) -> Any:
        base = self.visit(node["children"][0], value)
        objects = [each.properties() if isinstance(each, LinkedText) else each for each in flatten(base)]
        if not any(isinstance(each, dict) for each in objects):
            return None
        values = [inner for each in objects if isinstance(each, dict) for inner in each.values()]
        return super().visit_projection(_given(node, values), value)

    def visit_projection(self, node: Node, value: Any) -> Any:
        return super().visit_projection(self._over_list(node, value), value)

    def visit_filter_projection(self, node: Node, value: Any) -> Any:
        return super().visit_filter_projection(self._over_list(node, value), value)

    def visit_flatten(self, node: Node, value: Any) -> Any:
        return super().visit_flatten(self._over_list(node, value), value)

    def visit_index(self, node: Node, value: Any) -> Any:
        return super().visit_index(node, self._as_list(value))

    def visit_slice(self, node: Node, value: Any) -> Any:
        return super().visit_slice(node, self._as_list(value))

    def visit_comparator(self, node: Node, value: Any) -> Any:
        """Several values equal one value if any of them does, as in XPath."""
        left, right = self._arguments(node, value)
        compare = super().visit_comparator
        if isinstance(left, list) == isinstance(right, list) or left is None or right is None:
            return compare(_given(node, left, right), value)
        pairs = ((one, other) for one in flatten(left) for other in flatten(right))
        return (all if node["value"] == "ne" else any)(compare(_given(node, *pair), value) for pair in pairs)

    def _arguments(self, node: Node, value: Any) -> list[Any]:
        """A function that takes only a list, such as `join`, takes one value too."""
        arguments = super()._arguments(node, value)
        signature = Functions.FUNCTION_TABLE.get(node["value"], {}).get("signature", ())
        for position, parameter in enumerate(signature[: len(arguments)]):
            if parameter["types"] and all(each.startswith("array") for each in parameter["types"]):
                arguments[position] = self._as_list(arguments[position])
        return arguments

    def _over_list(self, node: Node, value: Any) -> Node:
        return _given(node, self._as_list(self.visit(node["children"][0], value)))

    def _as_list(self, value: Any) -> Any:
        # Where a whole document should be a list, an object is more likely a server's error than one row.
        if isinstance(value, list) or value is None or (value is self._document and isinstance(value, dict)):
            return value
        return [] if value == {} else [value]


def _given(node: Node, *values: Any) -> Node:
    """The node with these values in place of its first operands."""
    given = [{"type": "given", "value": value} for value in values]
    return node | {"children": [*given, *node["children"][len(values) :]]}
