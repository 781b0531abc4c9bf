"""CSV files for Memgraph, and `import.cypher`, which loads them from /import-data."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from exchange.exports.context import Reading
from exchange.exports.csv_files import append_csv, start_csv
from exchange.exports.flat import Characters, property_names, unused, writable
from exchange.exports.tables import Part, batches
from exchange.exports.typed_buffer import Column, Spool, spooling

CONVERSIONS = {"integer": "toInteger", "number": "toFloat", "boolean": "toBoolean", "date": "date"}
NOT_IN_NAMES = r"""[;"'\\\x00-\x1f]"""
"""mgconsole finds the end of a statement by these, even between backticks."""
EXACT_DIGITS = 15
"""`toInteger` reads text by way of a float."""
BREAKS = {"\n": ("␊", r"\n"), "\r": ("␍", r"\r")}
"""LOAD CSV drops line breaks, also in quotes. So a mark stands for each until the script puts it back."""


def write(folder: Path, reading: Reading) -> None:
    with spooling(folder, reading) as spool:
        for batch in batches(reading):
            spool.add(batch)
        files = _Files(spool, reading)
        for part in spool.parts():
            files.write(folder, part)
        script = "".join(f"{statement};\n\n" for statement in files.statements())
    (folder / "import.cypher").write_text(script.removesuffix("\n"), encoding="utf-8")


class _Files:
    def __init__(self, spool: Spool, reading: Reading) -> None:
        self.spool, self.characters = spool, Characters(spool)
        self.delimiter = unused("|", self.characters.in_lists())
        self.marks: dict[str, str] = {}
        for character, (mark, _) in BREAKS.items():
            self.marks[character] = unused(
                mark, {*self.characters.anywhere(), self.delimiter, *self.marks.values()}
            )
        labels = (label for part in spool.parts("nodes") for label in part.labels)
        self.labels = writable(reading, "label", labels, NOT_IN_NAMES)
        relations = (part.relation for part in spool.parts("edges"))
        self.relations = writable(reading, "relation", relations, NOT_IN_NAMES)
        self.names = property_names(reading, spool, NOT_IN_NAMES)
        for column in (column for part in spool.parts() for column in spool.columns(part)):
            if column.kind == "integer" and column.longest > EXACT_DIGITS:
                spool.demote(column, f"Memgraph would round integers of over {EXACT_DIGITS} digits")

    def write(self, folder: Path, part: Part) -> None:
        fixed = {"id": "id"} if part.kind == "nodes" else {"from": "start_id", "to": "end_id"}
        fixed |= {"key": "key"} if part in self.spool.keyed else {}
        header = [*fixed.values(), *(self.names[part.kind][each.name] for each in self.spool.columns(part))]
        start_csv(folder / _file(part), header)
        for rows, values in self.spool.pieces(part):
            cells = [self._marked(rows[name], None) for name in fixed]
            cells += (
                self._marked(pc.binary_join(lists, self.delimiter), each) for each, lists in values.items()
            )
            append_csv(folder / _file(part), pa.table(cells, header))

    def statements(self) -> Iterator[str]:
        for label in sorted({self._label(part.label) for part in self.spool.parts("nodes")}):
            yield f"CREATE INDEX ON {label}"
            yield f"CREATE INDEX ON {label}(id)"
        for part in self.spool.parts():
            lines = [f'LOAD CSV FROM "/import-data/{_file(part)}" WITH HEADER NULLIF "" AS row']
            lines += self._merge(part)
            names = self.names[part.kind]
            lines += (
                f"SET x.{_quoted(names[column.name])} = {self._value(names[column.name], column)}"
                for column in self.spool.columns(part)
            )
            yield "\n".join(lines)

    def _merge(self, part: Part) -> Iterator[str]:
        """MERGE rather than CREATE, so that loading twice doubles nothing."""
        if part.kind == "nodes":
            yield f"MERGE (x{''.join(map(self._label, part.labels))} {{id: {self._cell('id')}}})"
            return
        for name, label, column in zip("ab", part.labels, ("start_id", "end_id"), strict=True):
            yield f"MATCH ({name}{self._label(label)} {{id: {self._cell(column)}}})"
        key = f' {{key: coalesce({self._cell("key")}, "")}}' if part in self.spool.keyed else ""
        yield f"MERGE (a)-[x:{_quoted(self.relations[part.relation])}{key}]->(b)"

    def _value(self, name: str, column: Column) -> str:
        cell, convert = self._cell(name, column), CONVERSIONS.get(column.kind)
        if column.many:
            items = f'split({cell}, "{self.delimiter}")'
            return f"extract(item IN {items} | {convert}(item))" if convert else items
        if column.kind == "date":
            return f"CASE WHEN {cell} IS NULL THEN null ELSE date({cell}) END"
        return f"{convert}({cell})" if convert else cell

    def _cell(self, name: str, column: Column | None = None) -> str:
        cell = f"row.{_quoted(name)}"
        for character in self._breaks(column):
            cell = f'replace({cell}, "{self.marks[character]}", "{BREAKS[character][1]}")'
        return cell

    def _marked(self, texts: pa.Array, column: Column | None) -> pa.Array:
        for character in self._breaks(column):
            texts = pc.replace_substring(texts, character, self.marks[character])
        return texts

    def _breaks(self, column: Column | None) -> list[str]:
        return [character for character in BREAKS if character in self.characters.of[column]]

    def _label(self, label: str) -> str:
        return f":{_quoted(self.labels[label])}"


def _file(part: Part) -> str:
    return f"{part.kind}_{part.stem}.csv"


def _quoted(name: str) -> str:
    return "`{}`".format(name.replace("`", "``"))
