"""The named classes of an OWL or RDFS ontology."""

from vocabularies.ontologies.terms import PARENT, Said, scheme_of
from vocabularies.skos.data import OWL, RDF, RDFS, Scheme
from vocabularies.skos.graph import SkosGraph

_CLASSES = {OWL + "Class", OWL + "DeprecatedClass", RDFS + "Class"}


def classes_in(graph: SkosGraph) -> dict[str, Said]:
    return {
        subject: said
        for subject, said in graph.subjects.items()
        if not subject.startswith("_:")
        and (PARENT in said or _CLASSES.intersection(said.get(RDF + "type", ())))
    }


def read_classes(graph: SkosGraph) -> Scheme:
    """Imports are not followed, and nothing is inferred: a class has the named parents that are stated."""
    ontologies = [
        subject for subject, said in graph.subjects.items() if OWL + "Ontology" in said.get(RDF + "type", ())
    ]
    # Those that it imports may be declared too.
    uri = max(ontologies, key=lambda each: (len(graph.subjects[each]), each), default="")
    return scheme_of(uri, graph.subjects.get(uri, {}), classes_in(graph).items())
