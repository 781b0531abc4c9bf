"""Readers for the files of Neo4j and Memgraph, written from the rules that those follow.

Each gives nodes by id as (labels, properties), and edges as (start, type, end, properties).
"""

import csv
import json
import os
import re
import subprocess
import sys
from datetime import date

csv.field_size_limit(1 << 30)

NEO4J_TYPES = {
    "string": str,
    "long": int,
    "double": float,
    "boolean": lambda text: text == "true",
    "date": date.fromisoformat,
}


def neo4j_arguments(folder, *arguments):
    """What `import.sh` passes to neo4j-admin."""
    tools = folder.parent / "bin"
    tools.mkdir(exist_ok=True)
    (tools / "neo4j-admin").write_text(
        f"#!{sys.executable} -S\nimport json, sys; print(json.dumps(sys.argv[1:]))"
    )
    (tools / "neo4j-admin").chmod(0o755)
    env = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"}
    return json.loads(subprocess.check_output(["sh", folder / "import.sh", *arguments], env=env))


def read_neo4j(folder):
    arguments = neo4j_arguments(folder)
    assert arguments[:4] == ["database", "import", "full", "neo4j"]
    options = [each.split("=", 1) for each in arguments[4:]]
    delimiter = dict(options).get("--array-delimiter", ";")
    delimiter = chr(int(delimiter[2:], 16)) if delimiter.startswith("U+") else delimiter
    multiline = dict(options).get("--multiline-fields") == "true"

    def entities(option):
        for name in (value for key, value in options if key == option):
            assert re.fullmatch(r"[\w-]+\.csv", name), "A file's name is a pattern, and commas part names."
            with (folder / name).open(newline="", encoding="utf-8") as file:
                header, *rows = csv.reader(file, strict=True)
            assert not re.search(r"[(){}]", "".join(header)), "Brackets declare id spaces and options."
            fields = [field.rpartition(":")[::2] for field in header]
            assert len({name or type for name, type in fields}) == len(fields)
            for row in rows:
                assert multiline or not re.search("[\r\n]", "".join(row))
                special, properties = {}, {}
                for (name, type), cell in zip(fields, row, strict=True):
                    if type.isupper():
                        special[type] = cell
                    elif cell and type.endswith("[]"):
                        properties[name] = list(map(NEO4J_TYPES[type[:-2]], cell.split(delimiter)))
                    elif cell:
                        properties[name] = NEO4J_TYPES[type](cell)
                yield special, properties

    nodes = {}
    for special, properties in entities("--nodes"):
        assert special["ID"] not in nodes
        nodes[special["ID"]] = (special["LABEL"].split(delimiter), properties)
    edges = [(s["START_ID"], s["TYPE"], s["END_ID"], values) for s, values in entities("--relationships")]
    assert {end for start, _, stop, _ in edges for end in (start, stop)} <= nodes.keys()
    return nodes, edges


NAME = r"(?:`[^`]*`)+"
FUNCTIONS = {
    "toInteger": lambda text: int(float(text)),
    "toFloat": float,
    "toBoolean": {"true": True, "false": False}.__getitem__,
    "replace": str.replace,
    "split": str.split,
}


def _name(quoted):
    return quoted[1:-1].replace("``", "`")


def _value(expression, row):
    """The expressions that the script uses. A function of null is null."""
    if match := re.fullmatch(rf"row\.({NAME})", expression):
        return row[_name(match[1])]
    if match := re.fullmatch(r"CASE WHEN (.+) IS NULL THEN null ELSE date\(\1\) END", expression):
        return (text := _value(match[1], row)) and date.fromisoformat(text)
    if match := re.fullmatch(r"extract\(item IN (.+) \| (\w+)\(item\)\)", expression):
        convert = date.fromisoformat if match[2] == "date" else FUNCTIONS[match[2]]
        return (items := _value(match[1], row)) and list(map(convert, items))
    function, inner, rest = re.fullmatch(r'(\w+)\((.+?)((?:, "[^"]*")*)\)', expression).groups()
    value, arguments = _value(inner, row), json.loads(f"[{rest[1:]}]")
    if function == "coalesce":
        return arguments[0] if value is None else value
    return None if value is None else FUNCTIONS[function](value, *arguments)


def read_memgraph(folder, times=1):
    script = (folder / "import.cypher").read_text(encoding="utf-8")
    # mgconsole ends a statement at a semicolon outside quotes, and knows nothing of backticks.
    statements = re.findall(r"""\s*((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^;"'])+);""", script)
    nodes, edges, indexed = {}, {}, set()
    for statement in statements * times:
        if match := re.fullmatch(rf"CREATE INDEX ON :({NAME})(\(id\))?", statement):
            indexed.add((match[1], match[2]))
            continue
        load, *clauses = statement.split("\n")
        name = re.fullmatch(r'LOAD CSV FROM "/import-data/([\w-]+\.csv)" WITH HEADER NULLIF "" AS row', load)[
            1
        ]
        with (folder / name).open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file, strict=True))
        for cells in rows:
            row, ends = {key: re.sub("[\r\n]", "", cell) or None for key, cell in cells.items()}, []
            for clause in clauses:
                if match := re.fullmatch(rf"MERGE \(x((?::{NAME})+) \{{id: (.+)\}}\)", clause):
                    labels = list(map(_name, re.findall(NAME, match[1])))
                    target = nodes.setdefault(_value(match[2], row), (labels, {}))[1]
                elif match := re.fullmatch(rf"MATCH \([ab]:({NAME}) \{{id: (.+)\}}\)", clause):
                    ends.append(_value(match[2], row))
                    assert (match[1], "(id)") in indexed
                    assert _name(match[1]) in nodes[ends[-1]][0], "The edge would vanish."
                elif match := re.fullmatch(
                    rf"MERGE \(a\)-\[x:({NAME})(?: \{{key: (.+)\}})?\]->\(b\)", clause
                ):
                    key = match[2] and _value(match[2], row)
                    target = edges.setdefault(
                        (ends[0], _name(match[1]), ends[1], key), {"key": key} if key else {}
                    )
                else:
                    property, expression = re.fullmatch(rf"SET x\.({NAME}) = (.+)", clause).groups()
                    if (value := _value(expression, row)) is not None:
                        target[_name(property)] = value
    return nodes, [(*identity[:3], properties) for identity, properties in edges.items()]
