from io import StringIO

import pytest
import rdflib
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from kgportal.errors import PortalError
from kgportal.formats.documents import Document, ProblemsError
from mappings.models import NodeType
from mappings.ontology.imports import import_ontology
from mappings.schema.declarations import declarations, save_schema

NS = "https://example.org/bio#"
ONTOLOGY = f"""
@prefix : <{NS}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
<https://example.org/bio> a owl:Ontology ; owl:imports <https://example.org/upper> .
:Entity a owl:Class ; rdfs:subClassOf owl:Thing .
:Chemical a owl:Class ; rdfs:subClassOf :Entity .
:Drug a owl:Class ; rdfs:subClassOf :Chemical, :Entity, :Product,
    [ a owl:Restriction ; owl:onProperty :treats ] .
:Gene a owl:Class ; owl:equivalentClass [ owl:intersectionOf ( :Entity [ a owl:Restriction ] ) ] .
:BIO_0004 a owl:Class ; rdfs:label "Krankheit"@de, "human disease"@en .
:Old a owl:Class ; owl:deprecated true .
:treats a owl:ObjectProperty ; rdfs:domain :Drug ; rdfs:range :BIO_0004 .
:cures a owl:ObjectProperty ; rdfs:subPropertyOf :treats .
:treatedBy a owl:ObjectProperty ; owl:inverseOf :treats .
:binds a owl:SymmetricProperty ; rdfs:domain [ owl:unionOf ( :Drug :Gene ) ] ; rdfs:range owl:Thing .
:mass a owl:DatatypeProperty, owl:FunctionalProperty ; rdfs:domain :Chemical ; rdfs:range xsd:double .
:xref a owl:DatatypeProperty .
:name a owl:DatatypeProperty ; rdfs:domain :Gene .
""".encode()


def schema():
    return {
        section: {
            name: {key: value for key, value in each.items() if key != "iri"}
            for name, each in elements.items()
        }
        for section, elements in declarations().items()
    }


def inactive():
    return {name for elements in schema().values() for name, each in elements.items() if "active" in each}


@pytest.mark.parametrize(
    ("name", "syntax"), [("bio.ttl", "turtle"), ("bio.owl", "xml"), ("bio.owl", "turtle")]
)
def test_classes_hierarchy_properties_domains_and_ranges(db, name, syntax):
    imported = import_ontology(name, rdflib.Graph().parse(data=ONTOLOGY).serialize(format=syntax).encode())
    assert schema() == {
        "types": {
            "Entity": {},
            "Chemical": {"is_a": "Entity"},
            "Drug": {"is_a": "Chemical"},
            "Gene": {"is_a": "Entity"},
            "Product": {},
            "human_disease": {},
            "Old": {"active": False},
        },
        "properties": {
            "mass": {"type": "number", "domain": ["Chemical"]},
            "xref": {"many": True},
            "name": {},
            "keyword": {"vocabularies": ["sshoc-keyword"]},
        },
        "relations": {
            "treats": {"from": "Drug", "to": "human_disease"},
            "cures": {"from": "Drug", "to": "human_disease"},
            "treatedBy": {"from": "human_disease", "to": "Drug"},
            "binds": {"from": "Entity", "undirected": True},
        },
    }
    assert NodeType.objects.get(name="human_disease").iri == f"{NS}BIO_0004"
    for words, warning in zip(
        ("subtype of Product", "not fetched", "widened to Entity"), imported.warnings, strict=True
    ):
        assert words in warning


def test_choosing_what_is_active(db):
    import_ontology("bio.ttl", ONTOLOGY, active=["Entity", "Drug", "Old"], inactive=["Chemical", "xref"])
    assert inactive() == {"Chemical", "Product", "human_disease", "xref"}
    with pytest.raises(PortalError, match="Did you mean 'Drug'"):
        import_ontology("bio.ttl", ONTOLOGY, active=["Drugs"])


def test_importing_again_keeps_what_curators_set(db):
    import_ontology("bio.ttl", ONTOLOGY, inactive=["cures"])
    drug = declarations()["types"]["Drug"] | {"code": "D", "merge_on": ["xref"]}
    save_schema(Document({"types": {"Drug": drug}}))
    before = declarations()
    assert "0 new, 0 changed" in str(import_ontology("bio.ttl", ONTOLOGY))
    assert declarations() == before


def test_circles_and_shared_names(db):
    text = """@prefix s: <http://www.w3.org/2000/01/rdf-schema#> .
        <urn:a:X> s:subClassOf <urn:b:X> . <urn:b:X> s:subClassOf <urn:a:X> ."""
    assert len(import_ontology("x.ttl", text.encode()).warnings) == 2
    assert schema()["types"] == {"X": {"is_a": "X_2"}, "X_2": {}}


HEAD = ONTOLOGY[: ONTOLOGY.index(b"<https://example.org/bio> a")].decode()
BORROWED = "http://a.example/terms/"


def iris():
    return {name: each["iri"] for name, each in declarations()["types"].items()}


@pytest.mark.parametrize(
    "said",
    [
        f":Gene a owl:Class ; rdfs:subClassOf <{BORROWED}Gene> .",
        f":Gene a owl:Class ; rdfs:subClassOf <{BORROWED}Gene> . <{BORROWED}Gene> a owl:Class .",
        f""": a owl:Ontology . :Gene a owl:Class .
        <{BORROWED}Gene> a owl:Class ; rdfs:subClassOf <{BORROWED}Part> . <{BORROWED}Part> a owl:Class .""",
    ],
    ids=["mentioned", "declared", "described"],
)
def test_the_ontology_s_own_class_has_the_plain_name(db, said):
    import_ontology("a.ttl", (HEAD + said).encode())
    assert iris().items() >= {"Gene": f"{NS}Gene", "Gene_2": f"{BORROWED}Gene"}.items()


@pytest.mark.parametrize("way", ["upload", "project"])
def test_stored_names_outlast_a_new_import(catalogue, way):
    stored = {"Gene": f"{BORROWED}Gene", "Gene_2": f"{NS}Gene", "illness": f"{NS}BIO_0004"}
    save_schema(Document({"types": {name: {"iri": iri} for name, iri in stored.items()}}))
    text = f"""{HEAD} :Gene a owl:Class ; rdfs:subClassOf <{BORROWED}Gene>, <http://b.example/Gene> .
        :BIO_0004 a owl:Class ; rdfs:label "disease" ."""
    if way == "upload":
        import_ontology("a.ttl", text.encode())
    else:
        catalogue.write("a.ttl", text)
        catalogue.edit("project.yaml", "types:", "ontology: a.ttl\ntypes:")
        catalogue.load(force=True)
    types = declarations()["types"]
    assert {name: types[name]["iri"] for name in stored} == stored
    assert (types["Gene_3"]["iri"], "disease" in types) == ("http://b.example/Gene", False)


@pytest.mark.parametrize(
    "namespace", ["http://schema.org/", "https://schema.org/", "http://purl.org/dc/dcam/"]
)
def test_included_domains_and_ranges_count(db, namespace):
    text = f"""{HEAD} @prefix s: <https://schema.org/> . @prefix i: <{namespace}> .
        @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
        s:Text a rdfs:Class, s:DataType . :Code a rdfs:Class ; rdfs:subClassOf s:Text .
        :Lab rdfs:subClassOf :Agent . :Person rdfs:subClassOf :Agent .
        :maker a rdf:Property ; i:domainIncludes :Drug ; i:rangeIncludes :Lab, :Person .
        :code a rdf:Property ; i:domainIncludes :Drug, :Lab ; i:rangeIncludes :Code .
        :dose a rdf:Property ; i:rangeIncludes s:Integer, s:Number .
        :leaflet a rdf:Property ; i:rangeIncludes :Paper, s:URL ."""
    import_ontology("a.ttl", text.encode())
    found = schema()
    assert set(found["types"]) == {"Agent", "Lab", "Person", "Drug", "Paper"}
    assert found["relations"] == {"maker": {"from": "Drug", "to": "Agent"}, "leaflet": {"to": "Paper"}}
    assert [found["properties"].get(name) for name in ("code", "dose", "leaflet", "maker")] == [
        {"many": True, "domain": ["Drug", "Lab"]},
        {"many": True, "type": "number"},
        {"many": True, "type": "url"},
        None,
    ]


def test_a_label_with_markup_names_a_class(db):
    label = '"<b>R&amp;D</b> unit"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#XMLLiteral>'
    import_ontology("a.ttl", f"{HEAD} :X_0001 a owl:Class ; rdfs:label {label} .".encode())
    assert list(iris()) == ["R&D_unit"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.ttl", b"", "no class"),
        ("a.ttl", b"\n:a :b", "line 2"),
        ("a.pdf", b"x", "format"),
        ("a.owl", b'<?xml version="1.0"?><Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "not RDF"),
    ],
)
def test_a_file_that_is_no_ontology(db, name, data, message):
    with pytest.raises(PortalError, match=message):
        import_ontology(name, data)


def test_the_command(db, tmp_path):
    (tmp_path / "bio.ttl").write_bytes(ONTOLOGY)
    call_command("import_ontology", tmp_path / "bio.ttl", "--dry-run", stdout=(out := StringIO()))
    assert "type Old: new, inactive" in out.getvalue()
    assert not NodeType.objects.exists()
    call_command("import_ontology", tmp_path / "bio.ttl", "--active", "treats", "cures", stdout=out)
    assert inactive() == {"Old", "binds", "treatedBy"}


def test_the_key_in_project_yaml(catalogue):
    catalogue.write("bio.ttl", ONTOLOGY.decode())
    catalogue.edit(
        "project.yaml", "types:", "ontology: {file: bio.ttl, inactive: Gene}\ntypes:\n  Drug: {code: D}"
    )
    assert len(catalogue.load().warnings["Ontology"]) == 3
    assert schema()["types"]["Drug"] == {"is_a": "Chemical", "code": "D"}
    assert not catalogue.load().parts.updated
    catalogue.write("sources/genes.yaml", "fetch: {file: courses.csv}\nnodes: {g: {type: Gene, id: id}}")
    with pytest.raises(ProblemsError, match="'Gene' is not active"):
        catalogue.load()
    catalogue.edit("project.yaml", "bio.ttl", "gone.ttl")
    with pytest.raises(ProblemsError, match="line 5, ontology: Cannot read gone"):
        catalogue.load()


def test_the_page_is_for_admins_and_shows_what_is_wrong(admin_client, curator_client):
    url = reverse("mappings:schema-import")
    assert curator_client.get(url).status_code == 403
    response = admin_client.post(
        url, {"file": SimpleUploadedFile("bio.ttl", ONTOLOGY), "active": "Drugs", "save": 1}
    )
    assert "Did you mean" in response.text
    assert not NodeType.objects.exists()


def test_preview_then_import_in_a_browser(page_as, admin, axe):
    page = page_as(admin)
    page.goto(reverse("mappings:schema-import"))
    page.get_by_label("Ontology").set_input_files(
        {"name": "bio.ttl", "mimeType": "text/turtle", "buffer": ONTOLOGY}
    )
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("Drug → human_disease").first.wait_for()
    axe(page)
    assert not NodeType.objects.exists()
    page.get_by_label("These are inactive").fill("Chemical, xref")
    page.get_by_role("button", name="Import").click()
    page.get_by_role("heading", name="Imported").wait_for()
    assert inactive() == {"Old", "Chemical", "Drug", "xref"}
