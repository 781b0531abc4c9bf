import json

import pytest

from kgportal.errors import PortalError
from tests.vocabularies.helpers import EX, turtle
from vocabularies.skos.checks import check
from vocabularies.skos.data import SKOS, code_of
from vocabularies.skos.reader import read_skos

XML = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE rdf:RDF [<!ENTITY ex "{EX}">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:skos="{SKOS}">
<skos:Concept rdf:about="&ex;a">
<skos:prefLabel xml:lang="fr">Café</skos:prefLabel>
</skos:Concept>
</rdf:RDF>
"""
JSON_LD = json.dumps(
    {
        "@context": {"@vocab": SKOS, "@language": "fr"},
        "@id": EX + "a",
        "@type": "Concept",
        "prefLabel": "Café",
    },
    ensure_ascii=False,
    indent=1,
)
FILES = {"v.ttl": turtle(a=':prefLabel "Café"@fr').decode(), "v.RDF": XML, "v.jsonld": JSON_LD}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(name, encoding, line_end):
    scheme = read_skos(name, FILES[name].replace("\n", line_end).encode(encoding))
    assert {uri: c.details for uri, c in scheme.concepts.items()} == {
        EX + "a": {"prefLabel": {"fr": ["Café"]}}
    }


def test_xml_is_read_in_the_encoding_that_it_declares():
    data = XML.replace("UTF-8", "ISO-8859-2").replace("Café", "Łódź").encode("iso-8859-2")
    assert read_skos("v.rdf", data).concepts[EX + "a"].label == "Łódź"


def test_everything_about_a_concept_is_read():
    scheme = read_skos(
        "v.ttl",
        turtle(
            'ex:s a :ConceptScheme ; dct:title "Titel"@de, "Title"@en ; dct:license ex:cc0 .',
            a=""":prefLabel "Farbe"@de, " Colour "@en-GB ; :altLabel "Hue"@en ; :hiddenLabel "Colr" ;
                xl:altLabel [ xl:literalForm "Tint"@en ] ; :notation "007"^^ex:type ;
                :definition "Of light"@en ;
                :narrower ex:b ; :related ex:b ; :closeMatch <http://other.example/1> ;
                owl:deprecated true ; dct:isReplacedBy ex:b""",
            b='rdfs:label "Red" ; owl:deprecated false',
        ),
    )
    a, b = scheme.concepts.values()
    assert (scheme.uri, scheme.title, scheme.licence) == (EX + "s", "Title", EX + "cc0")
    assert (a.label, a.deprecated, b.label, b.deprecated) == ("Colour", True, "Red", False)
    assert a.details == {
        "prefLabel": {"de": ["Farbe"], "en-gb": ["Colour"]},
        "altLabel": {"en": ["Hue", "Tint"]},
        "hiddenLabel": {"": ["Colr"]},
        "notation": ["007"],
        "definition": {"en": ["Of light"]},
        "related": [EX + "b"],
        "closeMatch": ["http://other.example/1"],
        "isReplacedBy": [EX + "b"],
    }
    assert (b.broader, b.details["related"]) == ([a.uri], [a.uri])


def test_concepts_need_not_be_typed_as_such():
    extra = """ex:Topic rdfs:subClassOf :Concept . ex:a a ex:Topic . ex:b :prefLabel "B" ; :broader ex:a .
        ex:group a :Collection ; :prefLabel "Group" ; :inScheme ex:s ."""
    assert list(read_skos("v.ttl", turtle(extra)).concepts) == [EX + "a", EX + "b"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.ttl", turtle(a=':prefLabel "A"', b="no:such 1").decode(), r"v.ttl, line 5: .*prefix no:"),
        ("v.ttl", turtle("ex:a a ex:Thing .").decode(), "v.ttl: the file has no skos:Concept"),
        ("v.ttl", "", "v.ttl: the file has no skos:Concept"),
        ("v.ttl", turtle(**{"a" * 3000: ':prefLabel "A"'}).decode(), "longer than 2,000 bytes"),
        ("v.doc", "", "v.doc: the name does not tell the format"),
        ("v.rdf", XML.removesuffix("</rdf:RDF>\n"), "v.rdf, line 7: This is not valid XML"),
        ("v.rdf", XML.replace("&ex;a", "http://a b"), "v.rdf, line 4: .*http://a b"),
        ("v.rdf", XML.replace(f'"{EX}"', 'SYSTEM "more.xml"'), "line 4: The entity 'ex' names another file"),
        ("v.jsonld", JSON_LD.replace('"Concept",', '"Concept"'), "v.jsonld, line 8: "),
        ("v.jsonld", '{\n"@context": "https://example.invalid/c",\n"@id": "a:b"}', "line 2: .*never fetched"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_broken_file_is_explained(name, text, message):
    with pytest.raises(PortalError, match=message):
        read_skos(name, text.encode())


def test_a_labelled_term_with_a_place_is_a_concept_whatever_its_types():
    extra = """ex:s a :ConceptScheme ; :prefLabel "S" ; :inScheme ex:s ; :hasTopConcept ex:a .
        ex:a a owl:Class ; :prefLabel "A" ; :narrower ex:b .
        ex:b a owl:NamedIndividual ; rdfs:label "B" ; :broader ex:c, <https://other.example/1> .
        ex:c a ex:Place ; xl:prefLabel ex:label .
        ex:d a :concept ; :prefLabel "D" ; :topConceptOf ex:s .
        ex:label a xl:Label ; xl:literalForm "C" ; rdfs:label "C" ; :inScheme ex:s .
        <https://other.example/1> :prefLabel "Another's" .
        ex:publisher a ex:Agent ; :prefLabel "Press" .
        ex:Facet rdfs:subClassOf :Collection . ex:facet a ex:Facet ; :prefLabel "Facet" ; :inScheme ex:s ."""
    assert [each.label for each in read_skos("v.ttl", turtle(extra)).concepts.values()] == list("ABCD")


def test_subproperties_give_parents_and_labels():
    iso = "http://purl.org/iso25964/skos-thes#"
    extra = f"""ex:in rdfs:subPropertyOf :broader . ex:wardOf rdfs:subPropertyOf ex:in .
        ex:has owl:inverseOf ex:in . ex:kindOf rdfs:subPropertyOf <{iso}broaderGeneric> .
        :broadMatch rdfs:subPropertyOf :broader . :broader rdfs:subPropertyOf :broaderTransitive .
        ex:acronym rdfs:subPropertyOf :altLabel ."""
    data = turtle(
        extra,
        top=f"<{iso}narrowerInstantial> ex:a ; ex:has ex:b",
        a='ex:acronym "A"',
        b=":broadMatch ex:a ; :broaderTransitive ex:c",
        c=f"<{iso}broaderPartitive> ex:top",
        d="ex:wardOf ex:top",
        e="ex:kindOf ex:top",
    )
    concepts = read_skos("v.ttl", data).concepts
    assert [each.broader for each in concepts.values()] == [[EX + "top"]] * 5 + [[]]
    assert concepts[EX + "a"].details == {"altLabel": {"": ["A"]}}


ADMS = "<http://www.w3.org/ns/adms#status>"


@pytest.mark.parametrize(
    ("said", "retired", "reported"),
    [
        (f"{ADMS} <http://purl.org/adms/status/Withdrawn>", True, False),
        (f"{ADMS} <https://inspire.ec.europa.eu/registry/status/superseded>", True, False),
        (f"{ADMS} <https://inspire.ec.europa.eu/registry/status/valid>", False, False),
        (f'{ADMS} ex:s3 . ex:s3 rdfs:label "Retired"', True, False),
        (f"{ADMS} ex:s4", False, True),
        ("<http://publications.europa.eu/ontology/euvoc#status> ex:DEPRECATED", True, False),
        ("<http://purl.org/linked-data/registry#status> ex:statusRetired", True, False),
        ('<http://www.w3.org/2003/06/sw-vocab-status/ns#term_status> "archaic"', True, False),
        ("ex:gone true . ex:gone rdfs:subPropertyOf owl:deprecated", True, False),
        ("ex:isObsolete true", False, True),
        ("ex:isObsolete false", False, False),
        ("ex:isObsolete true ; owl:deprecated true", True, False),
        ("ex:isActive false", False, True),
        ('ex:termStatus "old"', False, True),
        ('ex:termStatus "Approved"', False, False),
        ("a ex:DeprecatedConcept", False, True),
        (':altLabel "Retired" ; :related ex:obsolete', False, False),
    ],
)
def test_a_status_retires_a_concept_and_a_publisher_s_own_flag_is_reported(said, retired, reported):
    scheme = read_skos("v.ttl", turtle(a=said))
    assert scheme.concepts[EX + "a"].deprecated == retired
    assert [f"1 concept as retired, such as {EX}a" in each for each in scheme.warnings] == [True] * reported


def test_markup_in_labels_and_notes_gives_its_text():
    texts = """<skos:altLabel xml:lang="en" rdf:parseType="Literal">B&amp;<i>B</i></skos:altLabel>
        <skos:note rdf:datatype="http://www.w3.org/1999/02/22-rdf-syntax-ns#HTML"
        >&lt;p>Tea&amp;hellip;&lt;p>Cake</skos:note></skos:Concept>"""
    details = read_skos("v.rdf", XML.replace("</skos:Concept>", texts).encode()).concepts[EX + "a"].details
    assert (details["altLabel"], details["note"]) == ({"en": ["B&B"]}, {"": ["Tea… Cake"]})


def test_another_encoding_is_read_only_when_it_is_named():
    data = FILES["v.ttl"].encode("cp1252")
    assert read_skos("v.ttl", data, encoding="cp1252").concepts[EX + "a"].label == "Café"
    with pytest.raises(PortalError, match=r"(?i)line 4, column \d+: The byte 0xe9"):
        read_skos("v.ttl", data)


def test_faults_are_reported():
    data = turtle(
        '[] a :Concept ; :prefLabel "Nameless" .',
        a=':prefLabel "Same"@en ; :broader ex:b',
        b=':prefLabel "same"@en, "Twice"@en ; :broader ex:a',
        c=":broader ex:gone",
    )
    assert [warning.replace(EX, "") for warning in check(read_skos("v.ttl", data))] == [
        "The hierarchy has a cycle: a → b → a.",
        "b has 2 preferred labels in one language (en).",
        "c has no preferred label, so it is shown by its code.",
        "2 concepts share the label 'Same' (en): a, b.",
        "c has the broader concept gone, which is not in the file.",
        "A concept with no URI was left out: 'Nameless'.",
    ]


def test_a_deep_hierarchy_is_checked_and_a_long_list_of_faults_abridged():
    chain = {f"c{n}": f":broader ex:c{(n + 1) % 3000}" for n in range(3000)}
    warnings = check(read_skos("v.ttl", turtle(**chain)))
    assert "cycle" in warnings[0]
    assert warnings[21:] == ["… and 2,980 more faults in labels."]


@pytest.mark.parametrize(
    "uri", ["http://a.example/x/42", "http://a.example/x#42", "http://a.example/42/", "urn:x:42"]
)
def test_a_code_is_the_last_segment(uri):
    assert code_of(uri) == "42"
