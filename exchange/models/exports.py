"""The formats of exports, and the exports that the portal keeps."""

from typing import NamedTuple

from django.conf import settings
from django.db import models

from kgportal.errors import PortalError, did_you_mean
from kgportal.models.jobs import Job


class ExportFormat(NamedTuple):
    title: str
    purpose: str
    writer: str
    """Its `write(folder, context)` in `exchange.exports`. A name, so that listing formats imports nothing."""


FORMATS = {
    "csv": ExportFormat("CSV", "Node and edge tables, whole and by type.", "csv_files.write"),
    "parquet": ExportFormat("Parquet", "Typed tables for pandas, Polars or DuckDB.", "parquet.write"),
    "neo4j": ExportFormat("Neo4j", "Files for neo4j-admin import, with the command.", "neo4j.write"),
    "memgraph": ExportFormat("Memgraph", "CSV files with import.cypher.", "memgraph.write"),
    "turtle": ExportFormat("Turtle", "Readable RDF, with the schema as OWL.", "rdf_files.turtle"),
    "jsonld": ExportFormat("JSON-LD", "The same RDF as JSON.", "rdf_files.json_ld"),
    "rdfxml": ExportFormat("RDF/XML", "The same RDF as XML.", "rdf_files.rdf_xml"),
    "nquads": ExportFormat("N-Quads", "RDF in named graphs, for triple stores.", "rdf_files.n_quads"),
    "sssom": ExportFormat("SSSOM", "Tables and decisions, as a mapping set.", "sssom.write"),
}


def format_named(name: str) -> ExportFormat:
    if name not in FORMATS:
        hint = did_you_mean(name, FORMATS) or f" Choose one of {', '.join(FORMATS)}."
        raise PortalError(f"There is no export format '{name}'.{hint}")
    return FORMATS[name]


class Export(Job):
    format = models.CharField(max_length=20)
    candidates = models.BooleanField(default=True, help_text="Whether undecided candidates are included.")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created = models.DateTimeField(auto_now_add=True)
    file = models.TextField(blank=True, help_text="Its zip file in the portal's storage.")
    size = models.PositiveBigIntegerField(default=0, help_text="Of the zip file, in bytes.")
    manifest = models.JSONField(null=True, blank=True)
    state = models.CharField(max_length=32, blank=True, help_text="A digest of all that it was made from.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Export {self.pk}"

    @property
    def title(self) -> str:
        return FORMATS[self.format].title
