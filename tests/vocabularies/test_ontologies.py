import gzip
import json
from collections import Counter

import pytest

from kgportal.errors import PortalError
from mappings.suggestions import suggest
from tests.vocabularies.helpers import matched
from vocabularies import storage
from vocabularies.actions import create_vocabulary
from vocabularies.exports import export_skos
from vocabularies.files import read_file
from vocabularies.imports import import_skos
from vocabularies.lookup import find_concept
from vocabularies.models import Concept, Vocabulary
from vocabularies.search import search
from vocabularies.term_ids import term_uris

OBO = "http://purl.obolibrary.org/obo/"
HEADER = "format-version: 1.2\nontology: x\n"
OWL = f"""@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix obo: <{OBO}> .
@prefix ex: <http://e.org/o#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> . @prefix efo: <http://www.ebi.ac.uk/efo/> .
"""
TERMS = f"""{HEADER}
[Term]
id: X:1
name: cancer

[Term]
id: X:2
name: breast cancer
alt_id: X:20
synonym: "mammary cancer" EXACT []
synonym: "breast tumor" BROAD []
synonym: "DCIS" NARROW []
synonym: "breast lump" RELATED []
xref: MESH:D001943
is_a: X:1 ! cancer

[Term]
id: X:3
name: obsolete mammary neoplasm
is_obsolete: true
replaced_by: X:2
consider: X:1
"""


def read(name, text):
    return read_file(name, text.encode(), "http://example.org/").concepts


def term(lines):
    return read("x.obo", f"{HEADER}\n[Term]\nid: X:1\n{lines}\n")[OBO + "X_1"]


def add(code, text, name="x.obo"):
    return create_vocabulary(code, (name, text.encode()))


def test_stanzas_with_one_id_add_up():
    more = '[Term]\nid: X:2\nname: mamma carcinoma\nsynonym: "BC" EXACT []\nis_a: X:3\n[Term]\nid: X:3\n'
    once, twice = read("x.obo", TERMS), read("x.obo", TERMS + more)
    synonyms = {"altLabel": {"": ["BC", "mamma carcinoma", "mammary cancer"]}}
    assert twice[OBO + "X_2"].details == once[OBO + "X_2"].details | synonyms
    assert twice[OBO + "X_2"].broader == [OBO + "X_1", OBO + "X_3"]
    assert twice[OBO + "X_3"] == once[OBO + "X_3"]


def test_a_value_that_names_an_obsolete_term_gets_its_successors_suggested(db):
    add("x", TERMS + "[Term]\nid: X:4\nname: obsolete growth\nis_obsolete: true\nconsider: X:3\n")
    replaces, consider = "Replaces “obsolete mammary neoplasm”", "To consider in place of “obsolete growth”"
    expected = dict.fromkeys(("X:3", "x_3", OBO + "X_3", "Mammary neoplasm"), replaces) | {"X:4": consider}
    for value, reason in expected.items():
        best = suggest(value)[0]
        assert (best.concept.label, best.reason) == ("breast cancer", reason)


def test_the_three_forms_of_the_disease_ontology_give_the_same_concepts(shared):
    paths = sorted((shared / "data/disease-ontology").glob("DO_*"))
    json_form, obo, owl = (read_file(path.name, path.read_bytes(), "http://e.org/") for path in paths)
    assert obo.concepts == owl.concepts == json_form.concepts
    assert obo.uri == owl.uri == json_form.uri
    counts = Counter()
    for concept in obo.concepts.values():
        counts.update(terms=1, obsolete=concept.deprecated, is_a=len(concept.broader))
        counts.update({n: len(v[""] if isinstance(v, dict) else v) for n, v in concept.details.items()})
    stated = {"terms": 730, "obsolete": 1, "is_a": 657, "alternativeId": 209, "altLabel": 1213}
    stated |= {"relatedSynonym": 48, "narrowSynonym": 3, "broadSynonym": 1}
    assert {name: counts[name] for name in stated} == stated


def test_ids_and_exact_synonyms_match_and_the_rest_is_only_found(db):
    vocabulary, _ = add("x", TERMS)
    for value in ("X:2", "X_2", "x:2", OBO + "X_2", "X:20", "X_20", OBO + "X_20", "Mammary cancer"):
        assert matched(value, vocabulary)[1:] == ("X_2",), value
    for value in ("breast tumor", "DCIS", "breast lump"):
        assert matched(value, vocabulary) is None
        assert search(value)[0].concept.code == "X_2"
    assert [matched(value, vocabulary) for value in ("MESH:D001943", "X:3", "2")] == [None] * 3
    assert find_concept("X:3", [vocabulary.pk]).details["isReplacedBy"] == [OBO + "X_2"]


def test_ids_of_records_that_spell_a_term(db):
    add("x", TERMS)
    spellings = ["X:2", "X_2", "X:20", OBO + "X_2", OBO.replace("http", "https") + "X_20"]
    others = ["X:9", "2", "cancer", "http://elsewhere.org/X_2", "MESH:D001943"]
    assert term_uris([*spellings, *others, "X:3"]) == dict.fromkeys(spellings, OBO + "X_2") | {
        "X:3": OBO + "X_3"
    }


def test_everything_that_is_kept_is_shown_and_exported(admin_client):
    vocabulary, _ = add("x", TERMS)
    before = storage.load(vocabulary.concepts.all())
    assert read("x.ttl", export_skos(vocabulary, "turtle").decode()) == before
    page = admin_client.get(Concept.objects.get(label="breast cancer").get_absolute_url()).text
    assert all(text in page for text in ("X:20", "MESH:D001943", "breast tumor", "DCIS", "breast lump"))


@pytest.mark.parametrize(
    ("lines", "name", "kept"),
    [
        ("name: 5'-{[(2R)-x]amino}-y", "prefLabel", "5'-{[(2R)-x]amino}-y"),
        ('name: a b {source="c ! d"} ! comment', "prefLabel", "a b"),
        ("name: Yahoo! Inc", "prefLabel", "Yahoo! Inc"),
        ('name: a\\, b\\: \\"c\\" \\{d\\}\\We "f"', "prefLabel", 'a, b: "c" {d} e "f"'),
        ("! a remark\n  name:a\r\ncreation_date: 4/5/2009\nown_tag: 1\nnamespace: a b", "prefLabel", "a"),
        ('def: "A \\"b\\" ! c\\nd" [PMID: 1, a b] {x="y"}', "definition", 'A "b" ! c\nd'),
        ('def: "A "b" c." []', "definition", 'A "b" c.'),
        ('def: "A"', "definition", "A"),
        ('synonym: "a" []', "relatedSynonym", "a"),
        ('synonym: "a" EXACT', "altLabel", "a"),
        ('synonym: "5\\" a" EXACT layperson [x:1 "b"] {s="c"}', "altLabel", '5" a'),
        ('exact_synonym: "a" []', "altLabel", "a"),
        ('property_value: IAO:0000118 "a" xsd:string', "altLabel", "a"),
        ('xref: KEGG COMPOUND:C1 "KEGG"', "xref", "KEGG COMPOUND:C1"),
        ('xref: url:http\\://e.org/a {source="b"}', "xref", "url:http://e.org/a"),
        ("property_value: skos:exactMatch DOID:4", "exactMatch", OBO + "DOID_4"),
        ("property_value: skos:closeMatch http://e.org/a_(b)?c=1", "closeMatch", "http://e.org/a_(b)?c=1"),
    ],
)
def test_obo_as_it_is_found(lines, name, kept):
    assert term(lines).details[name] in ({"": [kept]}, [kept])


def test_only_terms_and_their_plain_parents_count():
    concepts = read(
        "x.obo",
        f"""{HEADER}idspace: EFO http://www.ebi.ac.uk/efo/EFO_ "A remark"
[Typedef]
id: part_of
name: part of
is_a: overlaps
[Term]
name: a
id: EFO:0000400
is_a: X:1 {{source="y"}}
is_a: X:2 {{gci_relation="part_of", gci_filler="X:3"}}
relationship: part_of X:3
[Instance]
id: X:9
[Term]
id: plain
name: b
is_obsolete: True
""",
    )
    assert {uri: (each.broader, each.deprecated) for uri, each in concepts.items()} == {
        "http://www.ebi.ac.uk/efo/EFO_0000400": ([OBO + "X_1"], False),
        OBO + "x#plain": ([], True),
    }


def test_plain_owl_keeps_its_languages_and_skips_what_is_no_named_class():
    concepts = read(
        "o.ttl",
        f"""{OWL} ex:Pizza a owl:Class; rdfs:label "Pizza"@en, "Pitsa"@fi; rdfs:subClassOf owl:Thing .
        ex:Hot a owl:Class; rdfs:comment "Spicy."@en; rdfs:subClassOf ex:Pizza, ex:Hot,
            [a owl:Restriction; owl:onProperty ex:has; owl:someValuesFrom ex:Chili] .
        [] a owl:Class; owl:unionOf (ex:Hot ex:Pizza) . ex:has a owl:ObjectProperty; rdfs:label "has" .
        ex:mine a ex:Pizza; rdfs:label "mine" . owl:Thing a owl:Class . obo:BFO_1 a owl:Class .""",
    )
    hot, pizza = concepts.values()
    assert (hot.label, hot.broader, hot.details) == ("Hot", [pizza.uri], {"note": {"en": ["Spicy."]}})
    assert (pizza.broader, pizza.details) == ([], {"prefLabel": {"en": ["Pizza"], "fi": ["Pitsa"]}})


def test_owl_spells_merged_and_obsolete_terms_in_its_own_ways():
    concepts = read(
        "o.owl",
        f"""{OWL} efo:EFO_0000001 a owl:Class; rdfs:label "a"; oio:hasAlternativeId "EFO:0000002" .
        efo:EFO_0000002 a owl:Class; owl:deprecated true; obo:IAO_0100001 efo:EFO_0000001 .
        efo:EFO_0000003 rdfs:subClassOf oio:ObsoleteClass; rdfs:label "b"; obo:IAO_0100001 "EFO:0000001" .
        ex:status a skos:Concept .""",
    )
    current, obsolete = concepts.values()
    assert current.details["notation"] == ["EFO:0000001"]
    assert (obsolete.deprecated, obsolete.broader, obsolete.details["isReplacedBy"]) == (
        True,
        [],
        [current.uri],
    )


def graphs(*nodes):
    return json.dumps({"graphs": [{"id": "g", "nodes": [{"id": "X:1", "lbl": "a"}, *nodes]}]}, indent=1)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.obo", TERMS.replace("name: cancer", "cancer"), "x.obo, line 6: This is not valid OBO"),
        ("x.obo", TERMS.replace('"DCIS"', '"DCIS'), "line 14: .* quotation marks"),
        ("x.obo", TERMS.replace("id: X:1\n", ""), "line 4: This term has no id"),
        ("x.obo", TERMS.replace("[Term]\nid: X:2", "id: X:2"), "line 8: .* second id"),
        ("x.obo", TERMS.replace("true", "perhaps"), "line 22"),
        ("x.obo", TERMS.replace("is_a: X:1", "is_a: X 1"), "line 17"),
        ("x.obo", TERMS + "\n[Te", "line 26"),
        ("x.obo", HEADER, "has no terms"),
        ("x.json", graphs()[:-8], "x.json, line 11: This is not valid JSON"),
        ("x.json", graphs({"lbl": "b"}), r"line 10: .* graphs.0.nodes.1.id"),
        ("x.json", graphs({"id": "X:2", "meta": {"synonyms": [{}, {"val": 1}]}}), "line 16"),
        ("x.owl", OWL + "obo:X_1 a owl:Class ;\n rdfs:label a .", "line 6"),
    ],
)
def test_a_broken_file_changes_nothing_and_the_message_gives_its_line(db, name, text, message):
    vocabulary, _ = add("x", TERMS)
    before = storage.load(Concept.objects.all())
    with pytest.raises(PortalError, match=message):
        import_skos(vocabulary, name, text.encode())
    assert storage.load(Concept.objects.all()) == before


def test_a_gzipped_file_is_read_up_to_a_limit(db, settings):
    packed = gzip.compress(TERMS.encode())
    assert create_vocabulary("x", ("x.obo.gz", packed))[1].added == 3
    settings.KGPORTAL_IMPORT_MAX_MB = 1
    for data, message in [(packed[:-9], "cut short"), (gzip.compress(bytes(2 << 20)), "IMPORT_MAX_MB")]:
        with pytest.raises(PortalError, match=message):
            create_vocabulary("y", ("y.obo.gz", data))


def test_a_term_that_became_an_alternative_id_is_replaced(db):
    vocabulary, _ = add("x", TERMS.replace("alt_id: X:20", "") + "[Term]\nid: X:20\nname: double")
    import_skos(vocabulary, "x.obo", TERMS.encode())
    assert Concept.objects.get(label="double", status="removed").details["isReplacedBy"] == [OBO + "X_2"]


@pytest.mark.parametrize("order", ["xy", "yx"])
def test_an_imported_term_belongs_to_its_own_ontology_whichever_comes_first(db, order):
    borrowed = "[Term]\nid: X:1\nname: old name\n[Term]\nid: X:2\nname: b\nis_a: X:1\n"
    files = {"x": TERMS, "y": f"ontology: y\n{borrowed}[Term]\nid: Y:1\nname: own\nis_a: X:2\n"}
    reports = [add(code, files[code])[1] for code in order]
    assert "2 terms" in reports[1].warnings[0]
    x, y = Vocabulary.objects.filter(code__in=order)
    assert sorted(x.concepts.values_list("label", flat=True))[:2] == ["breast cancer", "cancer"]
    assert matched("X:2", x) == (2, "X_2")
    assert (y.concepts.get().details["broader"], y.concepts.get().broader.count()) == ([OBO + "X_2"], 0)
    assert str(import_skos(y, "y.obo", files["y"].encode(), again=True)) == "No concept changed."
    with pytest.raises(PortalError, match="already belongs to the vocabulary 'x'"):
        add("again", TERMS)
