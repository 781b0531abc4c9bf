"""Arithmetic such as `round({weight} / {height} ^ 2)`. It is parsed, and never run as code."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mappings.language.templates import parse_template

LONGEST = 1000

_Evaluator = Callable[[Sequence[float]], float]

_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Callable[[float], float]] = {
    "abs": abs,
    "round": round,
    "trunc": math.trunc,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}


@dataclass(frozen=True)
class Formula:
    columns: tuple[str, ...]
    _root: _Evaluator

    def result(self, cells: Sequence[str]) -> str:
        """`cells` has a number's canonical text for each column. A ValueError says why there is no result."""
        numbers = [float(cell) for cell in cells]
        try:
            number = self._root(numbers)
        except ZeroDivisionError:
            raise ValueError("The formula divides by zero.") from None
        except (ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise ValueError("The formula has no finite result for it.")
        return repr(number + 0.0).removesuffix(".0")


@lru_cache(maxsize=1024)
def parse_formula(text: str) -> Formula:
    template = parse_template(text)
    names = [f" column{index} " for index in range(len(template.columns))]
    source = "".join(part + name for part, name in zip(template.texts, [*names, ""], strict=True))
    try:
        if len(text) > LONGEST or "#" in source:
            raise SyntaxError
        tree = ast.parse(" ".join(source.lower().replace("^", "**").split()), mode="eval")
        return Formula(template.columns, _part(tree.body, [name.strip() for name in names]))
    except (SyntaxError, RecursionError, OverflowError):
        raise ValueError(
            f"'{text[:80]}' is not a formula. It can hold numbers, {{columns}}, + - * / ^, parentheses, "
            f"pi, e and the functions {', '.join(FUNCTIONS)}."
        ) from None


def _part(node: ast.expr, names: list[str]) -> _Evaluator:
    function: Callable[..., float]
    match node:
        case ast.Constant(int() | float() as written):
            number = float(written)
            return lambda cells: number
        case ast.Name(name) if name in names:
            return operator.itemgetter(names.index(name))
        case ast.Name(name) if name in _CONSTANTS:
            return lambda cells: _CONSTANTS[name]
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            function, operands = _OPERATORS[type(sign)], [left, right]
        case ast.UnaryOp(prefix, operand) if type(prefix) in _OPERATORS:
            function, operands = _OPERATORS[type(prefix)], [operand]
        case ast.Call(ast.Name(name), [operand], []) if name in FUNCTIONS:
            function, operands = FUNCTIONS[name], [operand]
        case _:
            raise SyntaxError
    parts = [_part(each, names) for each in operands]
    return lambda cells: float(function(*(part(cells) for part in parts)))
