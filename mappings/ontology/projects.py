"""The key `ontology` of `project.yaml`."""

from dataclasses import replace
from pathlib import Path

from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Problem, ProblemsError, Section
from mappings.language.scalars import Names, Text
from mappings.schema.declarations import declarations


class OntologySpec(Section):
    main = "file"
    file: Text
    active: Names = []
    inactive: Names = []


def with_ontology(document: Document, spec: OntologySpec, folder: Path) -> tuple[Document, list[str]]:
    """A checked `project.yaml` with the ontology's declarations under its own, and the warnings."""
    # Most projects name no ontology, and need not load the RDF parser.
    from mappings.ontology.imports import overlaid, selected
    from mappings.ontology.reader import read_ontology

    stored = declarations()
    for section, elements in stored.items():
        for name, own in (document.data.get(section) or {}).items():
            # What the file gives an IRI of its own did not come from the ontology.
            if own and "iri" in own:
                elements.pop(name, None)
    try:
        ontology = read_ontology(spec.file, (folder / spec.file).read_bytes(), stored)
        sections = selected(ontology, spec.active, spec.inactive)
    except (OSError, PortalError) as error:
        text = f"Cannot read {spec.file}: {error.strerror}." if isinstance(error, OSError) else str(error)
        raise ProblemsError(
            document.located(Problem(("ontology",), line)) for line in text.splitlines()
        ) from None
    for section, elements in sections.items():
        for name, own in (document.data.get(section) or {}).items():
            elements[name] = overlaid(elements.get(name, {}), own or {}) if name in elements else own
    return replace(document, data=document.data | sections), ontology.warnings
