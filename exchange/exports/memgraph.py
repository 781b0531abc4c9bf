"""CSV files for Memgraph, and `import.cypher`, which loads them from /import-data."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from exchange.exports.context import ExportContext
from exchange.exports.csv_files import append_csv, start_csv
from exchange.exports.flat import Characters, property_names, unused, writable
from exchange.exports.graph_batches import Partition
from exchange.exports.tables import batches
from exchange.exports.typed_buffer import PropertyColumn, TypedBuffer, typed_buffer

CONVERSIONS = {"integer": "toInteger", "number": "toFloat", "boolean": "toBoolean", "date": "date"}
NOT_IN_NAMES = r"""[;"'\\\x00-\x1f]"""
"""mgconsole finds the end of a statement by these, even between backticks."""
EXACT_DIGITS = 15
"""`toInteger` reads text by way of a float."""
BREAKS = {"\n": ("␊", r"\n"), "\r": ("␍", r"\r")}
"""LOAD CSV drops line breaks, also in quotes. So a mark stands for each until the script puts it back."""


def write(folder: Path, context: ExportContext) -> None:
    with typed_buffer(folder, context) as buffer:
        for batch in batches(context):
            buffer.add(batch)
        files = _Files(buffer, context)
        for partition in buffer.partitions():
            files.write(folder, partition)
        script = "".join(f"{statement};\n\n" for statement in files.statements())
    (folder / "import.cypher").write_text(script.removesuffix("\n"), encoding="utf-8")


class _Files:
    def __init__(self, buffer: TypedBuffer, context: ExportContext) -> None:
        self.buffer, self.characters = buffer, Characters(buffer)
        self.delimiter = unused("|", self.characters.in_lists())
        self.marks: dict[str, str] = {}
        for character, (mark, _) in BREAKS.items():
            self.marks[character] = unused(
                mark, {*self.characters.anywhere(), self.delimiter, *self.marks.values()}
            )
        labels = (label for partition in buffer.partitions("nodes") for label in partition.labels)
        self.labels = writable(context, "label", labels, NOT_IN_NAMES)
        relations = (partition.relation for partition in buffer.partitions("edges"))
        self.relations = writable(context, "relation", relations, NOT_IN_NAMES)
        self.names = property_names(context, buffer, NOT_IN_NAMES)
        for column in (column for partition in buffer.partitions() for column in buffer.columns(partition)):
            if column.kind == "integer" and column.longest > EXACT_DIGITS:
                buffer.demote(column, f"Memgraph would round integers of over {EXACT_DIGITS} digits")

    def write(self, folder: Path, partition: Partition) -> None:
        fixed = {"id": "id"} if partition.kind == "nodes" else {"from": "start_id", "to": "end_id"}
        fixed |= {"key": "key"} if partition in self.buffer.keyed else {}
        header = [
            *fixed.values(),
            *(self.names[partition.kind][each.name] for each in self.buffer.columns(partition)),
        ]
        start_csv(folder / _file(partition), header)
        for rows, values in self.buffer.pieces(partition):
            cells = [self._marked(rows[name], None) for name in fixed]
            cells += (
                self._marked(pc.binary_join(lists, self.delimiter), each) for each, lists in values.items()
            )
            append_csv(folder / _file(partition), pa.table(cells, header))

    def statements(self) -> Iterator[str]:
        for label in sorted({self._label(partition.label) for partition in self.buffer.partitions("nodes")}):
            yield f"CREATE INDEX ON {label}"
            yield f"CREATE INDEX ON {label}(id)"
        for partition in self.buffer.partitions():
            lines = [f'LOAD CSV FROM "/import-data/{_file(partition)}" WITH HEADER NULLIF "" AS row']
            lines += self._merge(partition)
            names = self.names[partition.kind]
            lines += (
                f"SET x.{_quoted(names[column.name])} = {self._value(names[column.name], column)}"
                for column in self.buffer.columns(partition)
            )
            yield "\n".join(lines)

    def _merge(self, partition: Partition) -> Iterator[str]:
        """MERGE rather than CREATE, so that loading twice doubles nothing."""
        if partition.kind == "nodes":
            yield f"MERGE (x{''.join(map(self._label, partition.labels))} {{id: {self._cell('id')}}})"
            return
        for name, label, column in zip("ab", partition.labels, ("start_id", "end_id"), strict=True):
            yield f"MATCH ({name}{self._label(label)} {{id: {self._cell(column)}}})"
        key = f' {{key: coalesce({self._cell("key")}, "")}}' if partition in self.buffer.keyed else ""
        yield f"MERGE (a)-[x:{_quoted(self.relations[partition.relation])}{key}]->(b)"

    def _value(self, name: str, column: PropertyColumn) -> str:
        cell, convert = self._cell(name, column), CONVERSIONS.get(column.kind)
        if column.many:
            items = f'split({cell}, "{self.delimiter}")'
            return f"extract(item IN {items} | {convert}(item))" if convert else items
        if column.kind == "date":
            return f"CASE WHEN {cell} IS NULL THEN null ELSE date({cell}) END"
        return f"{convert}({cell})" if convert else cell

    def _cell(self, name: str, column: PropertyColumn | None = None) -> str:
        cell = f"row.{_quoted(name)}"
        for character in self._breaks(column):
            cell = f'replace({cell}, "{self.marks[character]}", "{BREAKS[character][1]}")'
        return cell

    def _marked(self, texts: pa.Array, column: PropertyColumn | None) -> pa.Array:
        for character in self._breaks(column):
            texts = pc.replace_substring(texts, character, self.marks[character])
        return texts

    def _breaks(self, column: PropertyColumn | None) -> list[str]:
        return [character for character in BREAKS if character in self.characters.of[column]]

    def _label(self, label: str) -> str:
        return f":{_quoted(self.labels[label])}"


def _file(partition: Partition) -> str:
    return f"{partition.kind}_{partition.stem}.csv"


def _quoted(name: str) -> str:
    return "`{}`".format(name.replace("`", "``"))
