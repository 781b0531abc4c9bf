"""Whatever way a file comes in, it cannot read another, run code, or use up a worker."""

import io
import json
import re
import tempfile
from pathlib import Path

import pytest

from exchange.named_graphs.uploads import Upload, received
from ingest.readers import sparql
from ingest.readers.base import Batch
from ingest.readers.files import read
from ingest.readers.spec import ReadSpec
from kgportal.formats.archives import InputFile
from kgportal.formats.documents import Document
from kgportal.formats.rdf.parser import read_statements
from kgportal.formats.tables.rows import read_rows
from mappings.language.patterns import Pattern
from mappings.language.templates import parse_template
from mappings.ontology.triples import Triples
from projects.ontoweaver import dialect
from tests.security import hostile
from tests.security.hostile import capped

pytestmark = pytest.mark.one_database


def source(name, data, **options):
    readings = read([InputFile(name, lambda: io.BytesIO(data))], ReadSpec(**options))
    return [(each.files[0], len(each.records)) if isinstance(each, Batch) else each for each in readings]


def vocabulary(name, data):
    return [str(quad) for quad in read_statements(name, data)]


def ontology(name, data):
    return Triples(name, data).objects("https://example.org/a", "https://example.org/p")


def submission(name, data):
    with received([Upload(name, io.BytesIO(data))], "https://example.org/graph") as files:
        return files[0].triples.read_text()


def table(name, data):
    return read_rows(name, data)


def project_file(name, data):
    return json.dumps(Document.parse(data.decode(), name).data)


def ontoweaver_mapping(name, data):
    return json.dumps(dialect._parse(data.decode()))


RDF_WAYS = [source, vocabulary, ontology, submission]
YAML_WAYS = [source, project_file, ontoweaver_mapping]
BOMBS = [
    ("laughs.rdf", hostile.laughs, RDF_WAYS, "entit|amplification"),
    ("long-entity.rdf", hostile.long_entity, RDF_WAYS, "entit|amplification"),
    ("laughs.xml", hostile.laughs, [source], "entit"),
    ("deep.rdf", hostile.deep_xml, RDF_WAYS, "deep|depth"),
    ("deep.xml", hostile.deep_xml, [source], "depth"),
    ("deep.jsonld", hostile.deep_json, RDF_WAYS, "deep"),
    ("deep.json", hostile.deep_json, [source], "deep"),
    ("deep.ttl", hostile.deep_triple_terms, RDF_WAYS, "deep"),
    ("chained.jsonld", hostile.chained_terms, RDF_WAYS, "deep"),
    ("deep.yaml", hostile.deep_yaml, YAML_WAYS, "deep|depth"),
    ("many.yaml", hostile.many_aliases, YAML_WAYS, "[Aa]lias|expands"),
    ("long.yaml", hostile.long_aliases, YAML_WAYS, "[Aa]lias|expands"),
    ("merged.yaml", hostile.merged_aliases, YAML_WAYS, "[Aa]lias|expands"),
    ("line.csv.gz", hostile.endless_line, [source], "longer than"),
    ("line.jsonl.gz", hostile.endless_line, [source], "longer than"),
    ("swollen.zip", lambda: hostile.swollen(hostile.zipped({"a.csv": "id"})), [source], "unpacks"),
    ("swollen.xlsx", lambda: hostile.swollen(hostile.workbook()), [source, table], "unpacks"),
    ("corner.xlsx", lambda: hostile.far_cell("XFD1048576"), [source, table], "too large"),
    ("quoted.xlsx", lambda: hostile.far_cell("XFD1048576", "'"), [source, table], "too large"),
    ("low.xlsx", lambda: hostile.far_cell("B999999999"), [source, table], "too large"),
    ("repeated.ods", hostile.repeated_cells, [source, table], "too large"),
]


@pytest.mark.parametrize(
    ("way", "name", "make", "cause"),
    [
        pytest.param(way, name, make, cause, id=f"{way.__name__}-{name}")
        for name, make, ways, cause in BOMBS
        for way in ways
    ],
)
def test_a_bomb_is_refused_with_its_cause(way, name, make, cause):
    data = make()
    outcome = capped(lambda: way(name, data))
    assert re.match(f"refused: .*({cause})", outcome.replace(name, "")), outcome


@pytest.mark.parametrize("way", RDF_WAYS)
def test_entities_that_are_never_used_are_not_expanded_without_limit(way):
    outcome = capped(lambda: way("a.rdf", hostile.unused_laughs()))
    assert re.match("read: |refused: .*entit", outcome), outcome


@pytest.mark.parametrize("way", RDF_WAYS)
@pytest.mark.parametrize("name", ["a.rdf", "a.xml"])
def test_an_entity_reads_no_file_and_no_address(way, name, tmp_path, web_server):
    (tmp_path / "secret").write_text("classified")
    for target in ((tmp_path / "secret").as_uri(), web_server.url("/secret")):
        data = hostile.rdf_xml("<e:p>&e;</e:p>", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{target}">]>')
        outcome = capped(lambda data=data: way(name, data))
        assert outcome.startswith("refused: "), outcome
        assert "classified" not in outcome
    outside = hostile.rdf_xml("<e:p>a</e:p>", f'<!DOCTYPE r SYSTEM "{web_server.url("/a.dtd")}">')
    assert capped(lambda: way(name, outside)).startswith(("read: ", "refused: "))
    assert web_server.requests == []


@pytest.mark.parametrize("way", YAML_WAYS)
def test_a_yaml_tag_runs_nothing(way, tmp_path):
    data = f"a: !!python/object/apply:os.mkdir ['{tmp_path}/made']".encode()
    assert capped(lambda: way("a.yaml", data)).startswith(("read: ", "refused: "))
    assert not (tmp_path / "made").exists()


def test_a_path_in_an_archive_is_only_a_name(tmp_path, monkeypatch):
    inside = tmp_path / "a" / "b"
    inside.mkdir(parents=True)
    monkeypatch.chdir(inside)
    monkeypatch.setattr(tempfile, "tempdir", str(inside))
    names = ["../up.csv", f"{tmp_path}/absolute.csv"]
    assert source("a.zip", hostile.zipped(dict.fromkeys(names, "id\n1\n"))) == [(names[0], 2)]
    assert list(Path(tmp_path).rglob("*.csv")) == []


def test_a_template_names_columns_and_nothing_else():
    template = parse_template("{id.__class__.__mro__}{id:>999999999}{{7*7}}")
    assert template.columns == ("id.__class__.__mro__", "id:>999999999")
    assert template.texts[-1] == "{7*7}"


@pytest.mark.parametrize(
    "pattern",
    [
        "(a|aa)+$",
        "((a{1000}){1000}){1000}",
        "(?x)((a{1000} ) {1000} ) {1000}",
        "(?x)((a{1 000}){1 000}){1 000}",
        "((a{1000})(?#)(?#){1000})(?#){1000}",
        "(?R)",
        "(" * 5000 + ")" * 5000,
    ],
    ids=lambda pattern: pattern[:40],
)
def test_a_pattern_cannot_hang_a_worker(pattern):
    outcome = capped(lambda: Pattern(pattern).found_in("a" * 60 + "!"))
    assert outcome.startswith("refused: "), outcome


@pytest.mark.parametrize(
    "where",
    ['FILTER REGEX("' + "a" * 60 + '!", "(a|aa)+$")', " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(30))],
)
def test_a_sources_query_cannot_hang_a_worker(where, monkeypatch):
    monkeypatch.setattr(sparql, "SECONDS", 1)
    data = b"<https://example.org/a> <https://example.org/p> 1, 2, 3 ."
    outcome = capped(lambda: source("a.ttl", data, query=f"SELECT * {{ {where} }}"))
    assert re.match("refused: .*longer than 1 s", outcome), outcome
