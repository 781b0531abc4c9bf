from textwrap import dedent

import pytest

from ingest.models import Source
from projects.ontoweaver.conversion import convert_files, write_project


class Weaver:
    """Converts, loads and ingests, and gives the graph with each property as a sorted list."""

    def __init__(self, catalogue, folder):
        self.catalogue, self.folder = catalogue, folder
        catalogue.folder = folder / "converted"

    def files(self, mapping, data, **options):
        self.conversion = convert_files(mapping, data, **options)
        write_project(self.conversion, self.catalogue.folder)
        self.catalogue.load()
        self.run = self.catalogue.ingest(Source.objects.get().name)
        graph = self.catalogue.graph()
        self.labels = {id: node.pop("label") for id, node in graph.nodes.items()}
        self.nodes = {id: _listed(node) for id, node in graph.nodes.items()}
        self.edges = {ends: _listed(edge) for ends, edge in graph.edges.items()}
        self.notes = "\n".join(self.conversion.notes)
        return self

    def __call__(self, mapping, data, name="data.csv", **options):
        (self.folder / "mapping.yaml").write_text(dedent(mapping), encoding="utf-8")
        (self.folder / name).write_text(data, encoding="utf-8")
        return self.files(self.folder / "mapping.yaml", self.folder / name, **options)


def _listed(properties):
    return {
        name: sorted(each) if isinstance(each, list) else [each] for name, each in properties.items() if each
    }


@pytest.fixture
def weave(catalogue, tmp_path):
    return Weaver(catalogue, tmp_path)
