"""The formats of exports. To add one, write a function `write(folder, reading)` and name it here."""

from typing import NamedTuple

from kgportal.errors import PortalError, did_you_mean


class Format(NamedTuple):
    title: str
    purpose: str
    writer: str
    """A dotted path, so that listing the formats imports none of their libraries."""


FORMATS = {
    "csv": Format("CSV", "Node and edge tables, whole and by type.", "exchange.exports.csv_files.write"),
    "parquet": Format(
        "Parquet", "Typed tables for pandas, Polars or DuckDB.", "exchange.exports.parquet.write"
    ),
    "neo4j": Format(
        "Neo4j", "Files for neo4j-admin import, with the command.", "exchange.exports.neo4j.write"
    ),
    "memgraph": Format("Memgraph", "CSV files with import.cypher.", "exchange.exports.memgraph.write"),
    "turtle": Format("Turtle", "Readable RDF, with the schema as OWL.", "exchange.exports.rdf_files.turtle"),
    "jsonld": Format("JSON-LD", "The same RDF as JSON.", "exchange.exports.rdf_files.json_ld"),
    "rdfxml": Format("RDF/XML", "The same RDF as XML.", "exchange.exports.rdf_files.rdf_xml"),
    "nquads": Format(
        "N-Quads", "RDF in named graphs, for triple stores.", "exchange.exports.rdf_files.n_quads"
    ),
    "sssom": Format("SSSOM", "Tables and decisions, as a mapping set.", "exchange.exports.sssom.write"),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        hint = did_you_mean(name, FORMATS) or f" Choose one of {', '.join(FORMATS)}."
        raise PortalError(f"There is no export format '{name}'.{hint}")
    return FORMATS[name]
