"""The formats that can be read. A reader is imported only when a file needs it."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import PurePosixPath

from kgportal.errors import PortalError, did_you_mean


@dataclass(frozen=True)
class Format:
    """Other packages name one of these in the entry-point group `kgportal.readers`."""

    name: str
    label: str
    reader: str
    """A `Reader` class, as `module:Class`."""
    extensions: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    """The fields of `ReadSpec` that a form should offer, besides `date_order` and `decimal`."""


_DELIMITED = "ingest.readers.delimited:DelimitedReader"
_WORKBOOK = "ingest.readers.workbooks:WorkbookReader"
_FOR_TEXT_TABLES = ("encoding", "delimiter", "quote", "header_row")
_FOR_WORKBOOKS = ("sheet", "header_row")
_FOR_DOCUMENTS = ("records", "encoding")

_BUILT_IN = (
    Format("csv", "CSV", _DELIMITED, (".csv", ".txt"), _FOR_TEXT_TABLES),
    Format("tsv", "TSV", _DELIMITED, (".tsv", ".tab"), _FOR_TEXT_TABLES),
    Format("xlsx", "Excel", _WORKBOOK, (".xlsx", ".xlsm", ".xlsb"), _FOR_WORKBOOKS),
    Format("xls", "Excel 97–2003", _WORKBOOK, (".xls",), _FOR_WORKBOOKS),
    Format("ods", "OpenDocument spreadsheet", _WORKBOOK, (".ods",), _FOR_WORKBOOKS),
    Format("parquet", "Parquet", "ingest.readers.parquet:ParquetReader", (".parquet", ".pq")),
    Format("json", "JSON", "ingest.readers.json:JsonReader", (".json", ".geojson"), _FOR_DOCUMENTS),
    Format(
        "jsonl", "JSON Lines", "ingest.readers.json:JsonLinesReader", (".jsonl", ".ndjson"), _FOR_DOCUMENTS
    ),
    Format("yaml", "YAML", "ingest.readers.yaml:YamlReader", (".yaml", ".yml", ".cff"), _FOR_DOCUMENTS),
    Format(
        "markdown",
        "Markdown with front matter",
        "ingest.readers.yaml:FrontMatterReader",
        (".md", ".markdown", ".qmd", ".rmd"),
        ("encoding",),
    ),
    Format("xml", "XML", "ingest.readers.xml:XmlReader", (".xml", ".tei"), ("namespaces", *_FOR_DOCUMENTS)),
    Format("oai-pmh", "OAI-PMH pages", "ingest.readers.oai_pmh:OaiPmhReader", (), ("namespaces",)),
    Format(
        "rdf",
        "RDF or OWL",
        "ingest.readers.rdf:RdfReader",
        (".ttl", ".turtle", ".nt", ".nq", ".trig", ".n3", ".rdf", ".rdfxml", ".owl", ".skos", ".jsonld"),
        ("query", "namespaces", "base", *_FOR_DOCUMENTS),
    ),
)


@cache
def formats() -> tuple[Format, ...]:
    return (*_BUILT_IN, *(point.load() for point in entry_points(group="kgportal.readers")))


def format_named(name: str) -> Format:
    """The format with this name, or with this extension: `yml` is `yaml`."""
    wanted = name.strip().lower()
    names = {known.name: known for known in formats()}
    if found := names.get(wanted) or format_of(f"file.{wanted}"):
        return found
    raise PortalError(f"'{name}' is not a format. Choose from {', '.join(names)}.{did_you_mean(name, names)}")


def format_of(file: str) -> Format | None:
    extension = PurePosixPath(file.lower().removesuffix(".gz")).suffix

    def among(known: tuple[Format, ...]) -> Format | None:
        return next((each for each in known if extension in each.extensions), None)

    return among(_BUILT_IN) or among(formats())  # Looking for plug-ins reads every installed package.
