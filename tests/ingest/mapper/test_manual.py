"""The examples in docs/mapping.md are true."""

import re
from pathlib import Path

from kgportal.formats.documents import Document
from mappings.definitions.lookup_tables import read_replacements
from mappings.language.steps.base import Context
from mappings.language.steps.registry import BUILT_IN, read_step

MANUAL = (Path(__file__).parents[3] / "docs" / "mapping.md").read_text(encoding="utf-8")


def load_example(catalogue):
    for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", MANUAL, re.MULTILINE | re.DOTALL):
        catalogue.write(name, text)
    catalogue.load()


def test_the_example_gives_the_graph_that_it_shows(build):
    load_example(build.catalogue)
    built = build.again("works")

    def listed(properties):
        return ", ".join(f"{name} {value}" for name, value in sorted(properties.items()) if name != "label")

    own = {id: node for id, node in built.nodes.items() if node["label"] != "Concept"}
    lines = [f"{id} is a {node['label']}: {listed(node)}" for id, node in sorted(own.items())]
    lines += [
        f"{' → '.join(ends)}: {listed(edge)}" for ends, edge in sorted(built.edges.items()) if ends[2] in own
    ]
    assert lines == re.search(r"```text\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines()
    assert build.catalogue.awaiting() == {"hubris": 2, "science (life, death)": 1}


def test_each_step_is_shown_and_gives_what_the_table_says(build):
    load_example(build.catalogue)
    context, shown = Context(read_replacements(["people"])), set()
    section = MANUAL[MANUAL.index("### Steps") : MANUAL.index("### Rules")]
    for written, text, gives in re.findall(r"^\| `(.+?)` \| `(.+?)` \| (.+) \|$", section, re.MULTILINE):
        step = read_step(Document.parse(written).data)
        result = step.apply(text, context)
        texts = [each.strip() for each in ([result] if isinstance(result, str) else result) if each]
        assert texts == re.findall("`(.+?)`", gives), written
        shown.add(type(step))
    assert shown == set(BUILT_IN.values())


def test_the_step_of_ones_own_works():
    names = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], names)
    assert Document("3").read_as(names["Pad"]).apply("7", Context()) == "007"
