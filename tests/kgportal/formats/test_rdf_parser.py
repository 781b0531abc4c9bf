import io

import pytest
from pyoxigraph import RdfFormat, parse, serialize

from exchange.named_graphs.uploads import Upload, received
from kgportal.errors import PortalError
from kgportal.formats import xml
from kgportal.formats.rdf import limits
from kgportal.formats.rdf.parser import RdfParser, read_statements
from kgportal.formats.rdf.syntaxes import N_TRIPLES, RDF_XML
from mappings.ontology.triples import Triples
from tests.ingest.readers.support import read_file
from vocabularies.skos.data import RDF, SKOS
from vocabularies.skos.reader import read_skos

EX = "https://example.org/"
TURTLE = f'<{EX}a> a <{SKOS}Concept> ;\n<{SKOS}prefLabel> "Grüße" .\n'


def source(name, data):
    return read_file(name, data, format="rdf").column("prefLabel")


def vocabulary(name, data):
    return [concept.label for concept in read_skos(name, data).concepts.values()]


def ontology(name, data):
    return [text for _, text in Triples(name, data).objects(f"{EX}a", f"{SKOS}prefLabel")]


def submission(name, data):
    with received([Upload(name, io.BytesIO(data))], f"{EX}graph") as [file]:
        quads = parse(path=file.triples, format=RdfFormat.N_TRIPLES)
        return [quad.object.value for quad in quads if quad.predicate.value == f"{SKOS}prefLabel"]


WAYS = [source, vocabulary, ontology, submission]


def written_as(extension):
    return serialize(parse(TURTLE, RdfFormat.TURTLE), format=RdfFormat.from_extension(extension))


def rdf_xml(body, start="", attributes=""):
    return f'{start}<rdf:RDF xmlns:rdf="{RDF}"\n xmlns="{SKOS}" {attributes}>\n{body}\n</rdf:RDF>'.encode()


def concept(body, **options):
    return rdf_xml(f'<Concept rdf:about="{EX}a">{body}</Concept>', **options)


FILES = {
    **{f"a.{each}": written_as(each) for each in ("ttl", "nt", "nq", "trig", "n3", "rdf", "jsonld")},
    **{f"{each}.owl": written_as(each) for each in ("ttl", "nt", "rdf", "jsonld")},
    "turtle.rdf": written_as("ttl"),
    "turtle.nt": TURTLE.encode(),
    "xml.ttl": written_as("rdf"),
    "no-ending": written_as("rdf"),
    "wide.ttl": TURTLE.encode("utf-16"),
    "wide.jsonld": written_as("jsonld").decode().encode("utf-16"),
    "no-language.rdf": concept('<prefLabel xml:lang="">Grüße</prefLabel>', attributes='xml:lang="de"'),
    "comment.rdf": concept("<prefLabel>Gr<!-- ue -->ü<?page 2?><![CDATA[ße]]></prefLabel>"),
    "dtd.rdf": concept("<prefLabel>Gr&uuml;&szlig;e</prefLabel>", start='<!DOCTYPE rdf:RDF SYSTEM "a.dtd">'),
    "entity.rdf": concept("<prefLabel>&g;</prefLabel>", start="<!DOCTYPE rdf:RDF [<!ENTITY g 'Grüße'>]>"),
    "late.rdf": concept("<prefLabel>Grüße</prefLabel>", start='\n\n<?xml version="1.0"?>'),
    "dotnet.rdf": concept("<prefLabel>Grüße</prefLabel>", start='<?xml version="1.0" encoding="utf-16"?>'),
    "iri.rdf": concept("<prefLabel>Grüße</prefLabel><e:p>a</e:p>", attributes=f'xmlns:e="{EX}größe#"'),
    "early.rdf": rdf_xml(f'<Concept about="{EX}a"><prefLabel>Grüße</prefLabel></Concept>'),
    "bare.rdf": f'<Concept xmlns="{SKOS}" about="{EX}a"><prefLabel>Grüße</prefLabel></Concept>'.encode(),
    "base.rdf": rdf_xml(
        '<Concept xml:base="../b" rdf:about="a"><prefLabel>Grüße</prefLabel></Concept>',
        attributes=f'xml:base="{EX}x/y"',
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_the_same_everywhere(name):
    assert [way(name, FILES[name]) for way in WAYS] == [["Grüße"]] * len(WAYS)


BROKEN = [
    ("a.ttl", TURTLE.encode("cp1252"), "line 2, column 52: The byte 0xfc"),
    ("a.jsonld", '{\n"urn:p": "ü"}'.encode("cp1252"), "line 2, column 11: The byte 0xfc"),
    ("a.rdf", concept("<prefLabel>ü</prefLabel>").decode().encode("cp1252"), "line 3: This is not valid XML"),
    ("a.ttl", f"{TURTLE}no:such a 1 .".encode(), "line 3: This is not valid Turtle"),
    ("a.owl", b"@prefix a: <urn:a> .\n\nno:such a 1 .", "line 3: This is not valid Turtle"),
    ("a.owl", b"no:such a 1 .", "line 1: This is not valid XML.* This is not valid Turtle: .*prefix no:"),
    ("a.owl", concept("")[:-5], "line 4: This is not valid XML"),
    ("a.rdf", concept('\n\n<related rdf:resource="urn:a b"/>\n<note/>'), "line 5: This is not valid RDF/XML"),
    (
        "a.rdf",
        concept('<note>&own;</note><a xmlns="b"/>', start='<!DOCTYPE a SYSTEM "a">'),
        "line 3: The entity",
    ),
    ("a.owl", b'<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML, which is not RDF"),
    ("a.owl", b"Prefix(:=<urn:a>)\nOntology()", "OWL syntax is not RDF"),
]


@pytest.mark.parametrize(("name", "data", "message"), BROKEN, ids=range(len(BROKEN)))
def test_a_fault_is_reported_the_same_everywhere(name, data, message):
    for way in WAYS:
        with pytest.raises(PortalError, match=f"(?i)^{name}[,:] .*{message}"):
            way(name, data)


def test_an_empty_language_undoes_only_the_inherited_one():
    data = concept('<note>a</note><note xml:lang="">b</note><note>c</note>', attributes='xml:lang="de"')
    assert [str(quad.object) for quad in read_statements("a.rdf", data)][1:] == ['"a"@de', '"b"', '"c"@de']


def test_a_submission_keeps_its_markup():
    data = concept(
        '<prefLabel rdf:parseType="Literal">a &amp; b</prefLabel><prefLabel rdf:parseType="Literal"/>'
    )
    assert submission("a.rdf", data) == ["a &amp; b", ""]


def test_rdf_xml_is_whole_across_blocks(monkeypatch):
    monkeypatch.setattr(xml, "_BLOCK_BYTES", 200)
    body = "\n".join(f'<Concept rdf:nodeID="n{n % 2}"><note>{n}</note></Concept>' for n in range(50))
    quads = list(read_statements("a.rdf", rdf_xml(body, attributes='xml:lang="de"')))
    assert [str(quad.object) for quad in quads[1::2]] == [f'"{n}"@de' for n in range(50)]
    assert len({quad.subject for quad in quads}) == 2
    with pytest.raises(PortalError, match="line 43: "):
        list(read_statements("a.rdf", rdf_xml(body.replace("<note>40", '<note xml:lang="?">'))))


@pytest.mark.parametrize("format", [N_TRIPLES, RDF_XML], ids=lambda format: format.name)
def test_a_large_file_is_streamed(format):
    turtle = "".join(f'<{EX}{n}> <{EX}p> "{"a" * 1000}" .\n' for n in range(2000))
    stream = io.BytesIO(serialize(parse(turtle, RdfFormat.TURTLE), format=format.syntax))
    quads = RdfParser(stream, format, None).quads()
    next(quads)
    assert stream.tell() < 1 << 20
    assert sum(1 for _ in quads) == 1999


def test_brackets_in_a_long_string_are_not_nesting(monkeypatch):
    monkeypatch.setattr(limits, "_BLOCK", 20)
    text = "<<( a\n" * 200
    assert vocabulary("a.ttl", TURTLE.replace('"Grüße"', f'"""{text}"""').encode()) == [text.strip()]
