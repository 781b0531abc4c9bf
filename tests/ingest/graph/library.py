"""A project in which two sources describe the same papers, and a third cites them."""

from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.graph.whole import Graph

PROJECT = """
    name: Library
    types:
      Work: {merge_on: [doi, isbn]}
      Paper: {is_a: Work}
      Person: {}
    properties:
      doi: {}
      isbn: {many: true}
      year: {type: integer}
      pages: {fuse: agree}
      abstract: {fuse: longest}
    relations:
      cites: {from: Work, to: Work}
      resembles: {from: Work, to: Work, undirected: true}
      by: {from: Work, to: Person}
    """
COLUMNS = "id,name,doi,isbn,year,pages,abstract,author"
WORKS = """
    priority: {priority}
    fetch: {{file: {name}.csv}}
    nodes:
      work:
        type: {type}
        id: id
        name: name
        properties:
          {{doi: doi, isbn: {{column: isbn, split: "|"}}, year: year, pages: pages, abstract: abstract}}
      author: {{type: Person, id: author}}
    edges:
      - {{from: work, relation: by, to: author}}
    """
LINKS = """
    fetch: {file: links.csv}
    edges:
      - {from: {type: Work, id: from}, relation: cites, to: {type: Work, id: to}}
      - {from: {type: Work, id: from}, relation: resembles, to: {type: Work, match: {name: like}}}
    """


class Library:
    def __init__(self, catalogue):
        self.catalogue = catalogue
        (catalogue.folder / "sources/courses.yaml").unlink()
        (catalogue.folder / "tables/activities.csv").unlink()
        catalogue.write("project.yaml", PROJECT)
        catalogue.write("sources/press.yaml", WORKS.format(name="press", type="Paper", priority=1))
        catalogue.write("sources/web.yaml", WORKS.format(name="web", type="Work", priority=0))
        catalogue.write("sources/links.yaml", LINKS)
        for name in ("press", "web", "links"):
            self.write(name)
        catalogue.load()

    def write(self, name, *rows):
        header = "from,to,like" if name == "links" else COLUMNS
        padded = [row + "," * (header.count(",") - row.count(",")) for row in rows]
        self.catalogue.write(f"{name}.csv", "\n".join([header, *padded, ""]))

    def run(self, name, *rows):
        self.write(name, *rows)
        return self.catalogue.ingest(name)


def read():
    """Nodes by id, and edges. It checks that a part gives the same, before and after the index catches up."""
    graph = Graph()
    nodes, edges = {node.id: node for node in graph.nodes()}, list(graph.edges())
    for _ in range(2):
        for node in nodes.values():
            part = Part([node.ids[-1]])
            assert part.nodes() == [node]
            assert part.concepts_of(node) == graph.concepts_of(node)
            assert part.edges() == [edge for edge in edges if node.id in edge[:2]]
        catch_up()
    return nodes, [(edge.start, edge.relation.name, edge.end) for edge in edges]
