import json
import shutil

import pytest

from ingest.models import Note

PROJECT = """
name: Language
prefixes: {ex: "https://example.org/ex/"}
types: {Thing: {}, Book: {is_a: Thing}, Film: {is_a: Thing}, Person: {code: P}}
properties:
  note: {}
  tags: {many: true}
  n: {type: integer}
  size: {type: number}
  ok: {type: boolean}
  day: {type: date}
  home: {type: url}
relations:
  by: {from: Thing, to: Person}
  made: {from: Person, to: Thing}
  like: {undirected: true}
  cites: {}
"""


class Built:
    """`build(mapping, data)` writes a source, loads and ingests it, and keeps what came out."""

    def __init__(self, catalogue):
        self.catalogue = catalogue
        shutil.rmtree(catalogue.folder)
        catalogue.write("project.yaml", PROJECT)

    def __call__(self, mapping, data, file="data.csv", *, source="things", status="succeeded"):
        self.load(mapping, data, file, source)
        return self.again(source, status)

    def load(self, mapping, data, file="data.csv", source="things"):
        if not isinstance(data, str):
            data, file = json.dumps(data), "data.json"
        path = f"{source}/{file}"
        self.catalogue.write(path, data)
        self.catalogue.write(f"sources/{source}.yaml", mapping)
        with (self.catalogue.folder / "sources" / f"{source}.yaml").open("a") as written:
            written.write("" if "fetch:" in mapping else f"\nfetch: {{file: {path}}}\n")
        self.catalogue.load()

    def again(self, source="things", status="succeeded"):
        self.run = self.catalogue.ingest(source, status)
        graph = self.catalogue.graph()
        self.nodes = {
            id: {key: each for key, each in node.items() if each not in (None, [])}
            for id, node in graph.nodes.items()
        }
        self.edges = graph.edges
        self.notes = [str(note) for note in Note.objects.of(self.run)]
        return self

    def of(self, property):
        return {id: node[property] for id, node in self.nodes.items() if property in node}

    def noted(self, *words):
        return sum(all(word in note for word in words) for note in self.notes)


@pytest.fixture
def build(catalogue):
    return Built(catalogue)
