"""Templates such as `person:{author}`."""

import re
from dataclasses import dataclass
from functools import lru_cache

_TOKEN = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


@dataclass(frozen=True)
class Template:
    texts: tuple[str, ...]
    """What stands before, between and after the columns."""
    columns: tuple[str, ...]


@lru_cache(maxsize=1024)
def parse_template(template: str) -> Template:
    texts, columns, done = [""], [], 0
    for token in _TOKEN.finditer(template):
        texts[-1] += template[done : token.start()]
        done = token.end()
        if token[0] in ("{{", "}}"):
            texts[-1] += token[0][0]
        elif token[1] and token[1].strip():
            columns.append(token[1].strip())
            texts.append("")
        else:
            raise ValueError(
                f"In '{template}', each brace must be one of a pair around a column's name. "
                "Double a brace to have it as text."
            )
    texts[-1] += template[done:]
    return Template(tuple(texts), tuple(columns))
