import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from kgportal.errors import ConflictError
from mappings.history.log import undo
from mappings.history.table_entries import TableEntry, entries_in
from mappings.models import Decision, Table, Term
from mappings.tables.edits import import_entries
from mappings.tables.files import table_rows
from mappings.updates.repairs import flagged, repairs, replace_concept
from tests.fixtures.catalogue import ACT
from tests.vocabularies.helpers import EX, load, turtle
from vocabularies.actions import delete_vocabulary
from vocabularies.models import Vocabulary
from vocabularies.updates.waiting_versions import apply_version, stage_file

pytestmark = pytest.mark.django_db

PAGE = "/vocabularies/activities/updates/"
API = "/api/v1/vocabularies/activities/"
NEXT = f"""
    @prefix : <{ACT}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
    :analysing <http://purl.org/dc/terms/isReplacedBy> :analysis .
    :analysis a skos:Concept ; skos:prefLabel "Analysis"@en .
    :ner a skos:Concept ; skos:prefLabel "Named entity recognition"@en ;
        skos:altLabel "Entity tagging"@en ; skos:broader :analysis .
    :publishing a skos:Concept ; skos:prefLabel "Publication"@en ; skos:altLabel "Presenting"@en .
    :cartography a skos:Concept ; skos:prefLabel "Mapping"@en ; skos:altLabel "Maps"@en .
    :alignment a skos:Concept ; skos:prefLabel "Mapping"@en ;
        <http://www.w3.org/2002/07/owl#deprecated> true .
    """.encode()


def staged():
    return stage_file(Vocabulary.objects.get(code="activities"), "next.ttl", NEXT)


def table_of(**rows):
    table = Table.objects.create(name="t")
    entries = [
        TableEntry.of(value, "key", [EX + code for code in codes], "why") for value, codes in rows.items()
    ]
    import_entries(None, table, entries, whole=True)
    return table


def test_a_version_shows_its_differences_and_their_effect_first(ingested, viewer_client):
    before, version = ingested.graph(), staged()
    shown = {
        kind: [(c["label"], c["was"], c["now"]) for c in some] for kind, some in version.differences.items()
    }
    assert shown == {
        "added": [("Analysis", "", "")],
        "removed": [("Analysing", "", "replaced by Analysis")],
        "deprecated": [("Mapping", "", "")],
        "relabelled": [("Publication", "Publishing (en)", "Publication (en)")],
        "moved": [("Named entity recognition", "Analysing", "Analysis")],
        "edited": [("Mapping", "", "altLabel")],
    }
    page = viewer_client.get(PAGE).context
    assert [(loss.concept.label, loss.rules) for loss in page["losses"]] == [("Analysing", 1)]
    assert [(each.key, label) for each, label in page["gains"]] == [
        ("presenting", "Publication"),
        ("maps", "Mapping"),
    ]
    assert viewer_client.post(f"{PAGE}{version.pk}/").status_code == 403
    assert ingested.graph() == before


def test_applying_loses_no_decision(ingested, admin_api, curator_api, curator_client):
    held = admin_api.post(
        API + "update/", {"file": SimpleUploadedFile("n.ttl", NEXT)}, format="multipart"
    ).data
    assert admin_api.post(API + "update/apply/", {"id": held["id"], "revision": 99}).status_code == 409
    assert [admin_api.post(API + "update/apply/", {"id": held["id"]}).status_code for _ in "12"] == [200, 409]
    assert admin_api.get(API + "update/").status_code == 404
    assert Term.objects.get(text="studying").state == "stale"

    [repair] = curator_api.get(API + "repairs/").data["results"]
    assert repair["rules"] == [{"table": "activities", "value": "studying"}]
    replacement = {"concept": repair["concept"], "concepts": repair["proposals"][0]["concepts"]}
    taken = curator_api.post(API + "repairs/", replacement).data
    assert ("activity", "Analysis") in ingested.graph().links("c4")
    assert curator_api.post(API + "repairs/", replacement).status_code == 409
    undo(None, Decision.objects.get(pk=taken["id"]))
    assert Term.objects.get(text="studying").state == "stale"

    # The field of "presenting" searches the vocabulary, and that of "maps" does not.
    assert ("activity", "Publication") in ingested.graph().links("c1")
    [offer] = curator_api.get(API + "offers/").data["results"]
    assert (offer["candidate"][-5:], offer["concepts"]) == ("/maps", [ACT + "cartography"])
    curator_client.post(PAGE + "accept/", {"candidate": offer["candidate"]})
    assert ingested.awaiting().keys() == {"topic model", "python", "analysing"}


def test_a_table_with_a_vanished_concept_survives_saving_and_export():
    load(a=':prefLabel "OCR"', b=':prefLabel "GIS"')
    table = table_of(ocr="a", gis="b")
    load(b=':prefLabel "GIS"')
    import_entries(None, table, list(entries_in(table).values()), whole=True)
    assert {rule.value: rule.stale for rule in table.rules.all()} == {"ocr": True, "gis": False}
    assert sorted(row[0] for row in table_rows(table)) == ["gis", "ocr"]


@pytest.mark.parametrize(
    ("old", "new", "extra", "reason"),
    [
        ("", "; dct:replaces ex:a", "", "own replacement"),
        (
            "; dct:isReplacedBy ex:m",
            "",
            "ex:m a :Concept ; owl:deprecated true ; dct:isReplacedBy ex:a, ex:n .",
            "own",
        ),
        ("", "; :exactMatch ex:a", "", "Names it as an exact match"),
        ("; :closeMatch ex:n", "", "", "Its close match"),
        ("", '; :altLabel "Text recognition"', "", "Suggested"),
    ],
)
def test_a_replacement_is_proposed_and_keeps_the_rest_of_the_rule(old, new, extra, reason):
    load(a=f':prefLabel "Text recognition" {old}', b=':prefLabel "GIS"')
    table = table_of(both="ab")
    vocabulary = load("v", extra, b=':prefLabel "GIS"', n=f':prefLabel "OCR" {new}')
    best = repairs(list(flagged(vocabulary)))[0].proposals[0]
    assert ([each.code for each in best.concepts], reason in best.reason) == (["n"], True)
    replace_concept(None, EX + "a", [EX + "n"])
    assert [entry.targets for entry in entries_in(table).values()] == [((EX + "n", "why"), (EX + "b", "why"))]


def test_a_waiting_version_follows_later_changes_and_can_be_discarded(admin_client):
    vocabulary = load(a=':prefLabel "A"')
    assert stage_file(vocabulary, "v.ttl", turtle(a=':prefLabel "A"')) is None
    version = stage_file(vocabulary, "v.ttl", turtle(b=':prefLabel "B"'))
    load(a=':prefLabel "A"', c=':prefLabel "C"')
    assert "2 removed" in admin_client.get("/vocabularies/v/updates/").text
    load("other", b=':prefLabel "B"')
    load(a=':prefLabel "A"')
    assert "already belongs to" in admin_client.get("/vocabularies/v/updates/").text
    admin_client.post(f"/vocabularies/v/updates/{version.pk}/", {"discard": 1})
    with pytest.raises(ConflictError, match="discarded"):
        apply_version(None, version)


def test_a_vocabulary_that_rules_or_sources_use_cannot_be_deleted(catalogue, admin_api):
    catalogue.edit("project.yaml", "vocabularies:\n", "vocabularies:\n  topics: {}\n")
    catalogue.edit(
        "sources/courses.yaml", "column: topics,", "column: topics, unmatched: {vocabulary: topics},"
    )
    catalogue.load()
    load(a=':prefLabel "A"')
    table_of(x="a")
    for code, users in (
        ("v", "rules (x)"),
        ("topics", "fields (course.keyword)"),
        ("activities", "properties (activity)"),
    ):
        refusal = admin_api.delete(f"/api/v1/vocabularies/{code}/")
        assert (refusal.status_code, users in refusal.data["detail"]) == (409, True), refusal.data
    Table.objects.filter(name="t").delete()
    delete_vocabulary(Vocabulary.objects.get(code="v"))


def test_in_the_browser(page_as, admin, ingested, axe):
    staged()
    page = page_as(admin)
    page.goto(PAGE)
    axe(page)
    page.get_by_role("button", name="Apply this version").click()
    expect(page.get_by_role("heading", name="Candidates that match a label")).to_be_visible()
    axe(page)
    page.get_by_role("button", name="Replace Analysing by Analysis").click()
    expect(page.get_by_role("heading", name="Rules that name")).to_be_hidden()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("heading", name="Rules that name")).to_be_visible()
