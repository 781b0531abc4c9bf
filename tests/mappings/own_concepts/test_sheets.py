import csv
import gzip
import io
import re
import shutil
import subprocess

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from kgportal.formats.formulas import neutralise
from mappings.decisions.candidates import approve
from mappings.history import proposals
from mappings.history.log import undo
from mappings.models import Decision
from mappings.own_concepts.edits import add_concept, edit_concept
from mappings.own_concepts.structure import delete_concepts, merge_concepts
from tests.conftest import missing
from tests.fixtures.catalogue import ACT
from tests.fixtures.catalogue import KEYWORDS as K
from tests.mappings.own_concepts.keywords import everything, state
from vocabularies import storage
from vocabularies.actions import create_vocabulary
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos import sheet_cells
from vocabularies.skos.spreadsheets import read_spreadsheet

AWKWARD = (
    r"""
    @prefix : <https://example.org/odd/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
    @prefix obo: <http://www.geneontology.org/formats/oboInOwl#> .
    :a a skos:Concept ; skos:prefLabel "007"@en, "=1+1"@de, "1-2", "TRUE"@fr, "Two"@nl, "Twee"@nl ;
        skos:notation "0012", "1E5", "MARCH1", "12345678901234567890", "3.10", "'05", "-5", "10%", "#N/A" ;
        skos:altLabel "a|b"@en, "c; d"@en, "e\nf"@en, "g\\"@en, "h\\|i"@en, "\"q\", r"@en,
            "tab\there"@en, "1/2"@de ;
        skos:hiddenLabel "@home"@en-gb, "+1"@english ; obo:hasBroadSynonym "wide"@en ;
        obo:hasDbXref "X:1", "Y:a|b" ; obo:hasAlternativeId "A:01" ;
        skos:definition "One.\r\n\r\nTwo;  three\u000B."@en, "_x000A_"@en ; skos:scopeNote "'quoted'" ;
        skos:broader :b, <https://example.org/elsewhere>, "no address" ;
        skos:related :b ; skos:exactMatch "X:1 2" .
    :b a skos:Concept ; skos:prefLabel "Total"@en ; <http://www.w3.org/2002/07/owl#deprecated> true ;
        <http://purl.org/dc/terms/isReplacedBy> :a .
    <https://example.org/odd/%C3%96v+dalian> a skos:Concept .
    :label a skos:Concept ; skos:prefLabel "label (en)"@en, "日本語"@ja ; skos:note "LONG"@en .
    """
).replace("LONG", "long " * 7000)


def exported(api, code="sshoc-keyword", ending="csv"):
    answer = api.get(f"/api/v1/vocabularies/{code}/export/?format={ending}")
    assert answer.status_code == 200
    return answer.getvalue()


def send(api, data, code="sshoc-keyword", route="sheet", ending="csv", **options):
    file = SimpleUploadedFile(f"{code}.{ending}", data)
    return api.post(f"/api/v1/vocabularies/{code}/{route}/", {"file": file, **options}, format="multipart")


def edited(data, edits=None, added=(), deleted=(), without=()):
    """`edits` gives new cells by the end of a row's URI."""
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    rows = [row | (edits or {}).get(row["uri"].rpartition("/")[2], {}) for row in rows]
    rows = [row for row in rows if row["uri"].rpartition("/")[2] not in deleted] + list(added)
    columns = [each for each in dict.fromkeys(name for row in rows for name in row) if each not in without]
    writer = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def assert_no_difference(api, code, data, ending):
    closed = Vocabulary.objects.get(code=code).closed
    for route in ["versions"] if closed else ["versions", "sheet"]:
        report = send(api, data, code, route, ending, dry_run=True).json()
        assert [report.get(each) for each in ("added", "changed", "removed")] == [0, 0, 0], report
        assert not [each for each in report["warnings"] if f"{code}.{ending}" in each or "left out" in each]
    assert send(api, data, code, "update", ending).status_code == 204


def concepts_of(code):
    return {
        uri: sheet_cells.cells_of(each)
        for uri, each in storage.load(Concept.objects.filter(vocabulary__code=code).listed()).items()
    }


def relabel(code, label):
    edit_concept(None, Concept.objects.get(uri=K + code), {"label": label}, "en", None)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("closed", [True, False])
def test_an_unedited_sheet_shows_no_difference(db, admin_api, ending, closed):
    create_vocabulary("odd", ("odd.ttl", AWKWARD.encode()), closed=closed)
    assert_no_difference(admin_api, "odd", exported(admin_api, "odd", ending), ending)


def test_a_sheet_holds_the_whole_vocabulary(db, admin_api):
    create_vocabulary("odd", ("odd.ttl", AWKWARD.encode()))
    scheme = read_spreadsheet("odd.csv", exported(admin_api, "odd"), "urn:x:")
    assert {uri: sheet_cells.cells_of(each) for uri, each in scheme.concepts.items()} == concepts_of("odd")
    assert scheme.concepts["https://example.org/odd/%C3%96v+dalian"].label == "Öv dalian"


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_candidates_and_the_portals_own_changes_show_no_difference(keywords, admin_api, ending):
    assert_no_difference(admin_api, "sshoc-keyword", exported(admin_api, ending=ending), ending)
    approve(None, [K + "presenting"])
    merge_concepts(None, [K + "maps"], ACT + "ner")
    delete_concepts(None, [K + "snakes"])
    add_concept(None, Vocabulary.objects.get(code="sshoc-keyword"), {"label": "New"}, "en")
    assert_no_difference(admin_api, "sshoc-keyword", exported(admin_api, ending=ending), ending)


def test_a_sheet_may_be_gzipped(db, admin_api):
    data = gzip.compress(b"label\nMaps\n")
    assert send(admin_api, data, ending="csv.gz").json()["added"] == 1


def test_an_empty_vocabulary_shows_no_difference(db, admin_api):
    assert_no_difference(admin_api, "sshoc-keyword", exported(admin_api), "csv")


@pytest.mark.slow
@pytest.mark.one_database
@pytest.mark.parametrize(
    ("ending", "saved_as"), [("csv", "csv"), ("csv", "xlsx"), ("xlsx", "xlsx"), ("xlsx", "ods")]
)
def test_libreoffice_saves_it_with_no_difference(db, admin_api, tmp_path, ending, saved_as):
    if not shutil.which("soffice"):
        missing("LibreOffice is not on the PATH.")
    create_vocabulary("odd", ("odd.ttl", AWKWARD.encode()), closed=False)
    (tmp_path / f"odd.{ending}").write_bytes(exported(admin_api, "odd", ending))
    # Commas, quotes and UTF-8; on reading, also detecting dates and special numbers.
    reading = ["--infilter=CSV:44,34,76,1,,1033,false,true"] * (ending == "csv")
    writing = "csv:Text - txt - csv (StarCalc):44,34,76" if saved_as == "csv" else saved_as
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", *reading]
    subprocess.run(
        [*command, "--convert-to", writing, "--outdir", "saved", f"odd.{ending}"], cwd=tmp_path, check=True
    )
    assert_no_difference(admin_api, "odd", (tmp_path / f"saved/odd.{saved_as}").read_bytes(), saved_as)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.text("\\|;\n'=-0 1ae", max_size=6), max_size=3),
    st.sampled_from(["altLabel", "prefLabel"]),
    st.booleans(),
)
def test_any_texts_come_back_from_their_cells(texts, name, typed):
    texts, slot = sorted({text.strip() for text in texts} - {""}), (name, "en")
    cells = [
        neutralise(sheet_cells.protected(each, typed=typed)) for each in sheet_cells.written(slot, texts)
    ]
    assert sheet_cells.read(slot, cells) == texts


def test_an_edited_sheet_is_one_decision(keywords, curator, curator_api):
    before = everything(keywords)
    edits = {
        "topic+model": {"label (en)": "Topic model", "label (fr)": "Modèle thématique", "broader": "Methods"},
        "python": {"label (en)": "Python language", "code": "007"},
        "maps": {"replaced by": "charts"},
        "atlases": {"broader": K + "road-atlases"},
        "road-atlases": {"broader": ""},
        "presenting": {"kgportal:candidate": "", "synonyms (en)": "talks; lectures"},
        "things": {"deprecated": "x"},
    }
    data = edited(exported(curator_api), edits, [{"label (en)": "Methods", "related": "Python"}], ["snakes"])
    preview = send(curator_api, data, dry_run=True).json()
    assert (preview["added"], preview["removed"], preview["decision"]) == (1, 0, None)
    assert {"column": "label (en)", "was": ["Python"], "now": ["Python language"]} in next(
        each["differences"] for each in preview["concepts"] if each["uri"] == K + "python"
    )
    assert everything(keywords) == before

    answer = send(curator_api, data, remove=True)
    assert (answer.status_code, answer.json()["removed"]) == (201, 1)
    assert state("topic+model")["broader"] == [K + "concept/methods"]
    assert set(state("python")["details"]["related"]) == {K + "concept/methods", K + "charts"}
    assert (state("atlases")["broader"], state("road-atlases")["broader"]) == ([K + "road-atlases"], [])
    assert (state("presenting")["status"], state("things")["deprecated"]) == ("active", True)
    assert {"Python language", "Topic model"} < {name for _, name in keywords.graph().links("c1")}
    assert ("keyword", "Charts") in keywords.graph().links("c3")

    undo(curator, Decision.objects.get())
    assert everything(keywords) == before


def test_a_stale_sheet_leaves_a_colleagues_work(keywords, curator_api):
    data = exported(curator_api)
    relabel("charts", "Diagrams")
    merge_concepts(None, [K + "maps"], K + "things")
    delete_concepts(None, [K + "snakes"])
    add_concept(None, Vocabulary.objects.get(code="sshoc-keyword"), {"label": "New"}, "en")
    assert send(curator_api, data, remove=True).json()["decision"] is None

    report = send(curator_api, edited(data, {"charts": {"definition (en)": "Figures."}}), remove=True).json()
    assert (report["changed"], report["removed"], report["clashes"]) == (1, 0, [])
    assert (state("charts")["label"], state("charts")["details"]["definition"]) == (
        "Diagrams",
        {"en": ["Figures."]},
    )


def test_a_stale_sheet_as_a_version_leaves_it_too(keywords, admin_api):
    data = exported(admin_api)
    relabel("charts", "Diagrams")
    report = send(admin_api, edited(data, {"things": {"label (en)": "Objects"}}), route="versions").json()
    assert (report["changed"], state("charts")["label"], state("things")["label"]) == (
        1,
        "Diagrams",
        "Objects",
    )


def test_a_cell_that_both_edited_needs_a_choice(keywords, curator_api):
    data = edited(exported(curator_api), {"charts": {"label (en)": "Graphs"}, "things": {"code": "T"}})
    relabel("charts", "Diagrams")
    refusal = send(curator_api, data)
    assert refusal.status_code == 409
    assert "row 3: since the export, 'label (en)' of 'Diagrams' has become 'Diagrams'" in refusal.text
    assert "notation" not in state("things")["details"]
    assert (send(curator_api, data, clashes="keep").json()["changed"], state("charts")["label"]) == (
        1,
        "Diagrams",
    )
    assert (send(curator_api, data, clashes="overwrite").json()["changed"], state("charts")["label"]) == (
        1,
        "Graphs",
    )


def test_a_deleted_row_removes_nothing_that_has_changed_since(keywords, curator_api):
    data = edited(exported(curator_api), deleted=["charts"])
    add_concept(None, Vocabulary.objects.get(code="sshoc-keyword"), {"label": "New"}, "en")
    assert [
        each["label"] for each in send(curator_api, data, remove=True, dry_run=True).json()["concepts"]
    ] == ["Charts"]
    relabel("charts", "Diagrams")
    report = send(curator_api, data, remove=True).json()
    assert report["removed"] == 0
    assert "none is removed" in report["warnings"][0]


def test_deleted_columns_stay_as_they_are(keywords, curator_api):
    without = [
        "label (de)",
        "synonyms (en)",
        "broader",
        "kgportal:version",
        "kgportal:candidate",
        "kgportal:key",
    ]
    assert send(curator_api, edited(exported(curator_api), without=without)).json()["concepts"] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edits": {"things": {"broader": "Atlases"}}}, "row 9: 'Things' cannot go under itself"),
        ({"edits": {"charts": {"broader": "Nothing"}}}, "row 3: the broader concept 'Nothing' is no row's"),
        (
            {"edits": {"charts": {"exactMatch": "no address"}}},
            "row 3: 'no address' under 'exactMatch' is not a URI",
        ),
        ({"edits": {"charts": {"deprecated": "maybe"}}}, "row 3: 'maybe' does not tell"),
        ({"edits": {"charts": {"replaced by": "Charts"}}}, "row 3: A concept cannot be replaced by itself"),
        ({"edits": {"charts": {"label (en)": "x" * 3000}}}, "row 3: A label may be at most"),
        ({"edits": {"presenting": {"label (en)": "Talks"}}}, "row 5: 'presenting' is still a candidate"),
        ({"added": [{"label (en)": "charts"}]}, "row 11: 'charts' is the same concept as row 3"),
        (
            {"added": [{"uri": ACT + "ner", "label (en)": "N"}]},
            "row 11: " + ACT + "ner belongs to the vocabulary",
        ),
        ({"added": [{"definition (en)": "No label."}]}, "row 11: the label is empty"),
        ({"deleted": ["python"]}, "the row of 'Python' was deleted, but records use"),
    ],
)
def test_a_broken_sheet_changes_nothing_and_names_its_row(keywords, curator_api, change, message):
    change = change | {"edits": {"atlases": {"code": "A"}} | change.get("edits", {})}
    answer = send(curator_api, edited(exported(curator_api), **change), remove=True)
    assert (answer.status_code, Decision.objects.count()) == (400, 0)
    assert message in answer.text


@pytest.mark.parametrize("route", ["sheet", "versions"])
def test_one_try_names_every_bad_row_and_none_that_only_names_one(keywords, admin_api, route):
    edits = {"atlases": {"deprecated": "maybe"}, "charts": {"exactMatch": "x y"}, "maps": {"broader": "Bad"}}
    added = [{"uri": "no address", "label (en)": "Bad"}, {"label (en)": "Lost", "broader": "Nothing"}]
    answer = send(admin_api, edited(exported(admin_api), edits, added), route=route)
    assert (answer.status_code, re.findall(r"row (\d+):", answer.text)) == (400, ["2", "3", "11", "12"])


def test_a_preview_counts_the_uses_that_a_deleted_synonym_unlinks(keywords, curator_api):
    def unlinked(edits, **options):
        return send(curator_api, edited(exported(curator_api), edits), **options).json()["unlinked"]

    assert unlinked({"charts": {"synonyms (en)": "presenting | graphs"}}) == 0
    uses = Concept.objects.get(uri=K + "charts").uses
    assert unlinked({"charts": {"synonyms (en)": "Presenting"}}, dry_run=True) == 0
    assert unlinked({"charts": {"synonyms (en)": "graphs"}}) == uses == 3
    assert Concept.objects.get(uri=K + "charts").uses == 0


def test_a_sheet_can_be_proposed(keywords, curator_api, admin):
    proposals.require_approval(admin, True)
    data = edited(exported(curator_api), {"charts": {"broader": "Methods"}}, [{"label (en)": "Methods"}])
    proposal = Decision.objects.get(pk=send(curator_api, data).json()["decision"]["id"])
    assert state("charts")["broader"] == []
    proposals.approve(admin, proposal)
    assert Concept.objects.get(uri=K + "charts").broader.get().label == "Methods"


def test_a_closed_vocabulary_takes_a_sheet_as_a_version_and_the_earlier_sheet_takes_it_back(
    ingested, admin_api
):
    first, before = exported(admin_api, "activities"), concepts_of("activities")
    edits = {"ner": {"label (en)": "NER", "broader": "Publishing"}}
    data = edited(first, edits, [{"label (en)": "Teaching"}], ["alignment"])
    assert "is closed" in send(admin_api, data, "activities").text
    waiting = send(admin_api, data, "activities", "update").json()
    assert waiting["summary"] == "Concepts: 1 added, 1 changed, 1 removed."
    assert concepts_of("activities") == before
    admin_api.post("/api/v1/vocabularies/activities/update/apply/", {"id": waiting["id"]})
    assert Concept.objects.get(label="NER").broader.get().label == "Publishing"

    report = send(admin_api, first, "activities", "versions").json()
    assert "has become 'NER'. The sheet has 'Named entity recognition'. This version takes" in str(report)
    assert concepts_of("activities") == before


@pytest.mark.slow
@pytest.mark.one_database
@pytest.mark.parametrize(
    "name",
    [
        "vocabularies/tadirah2.ttl",
        "vocabularies/discipline.ttl",
        "marketplace-keywords/sshomp-keyword.ttl",
        "disease-ontology/DO_cancer_slim.obo",
    ],
)
def test_real_vocabularies_show_no_difference(db, admin_api, shared, name):
    create_vocabulary("real", (name, (shared / "data" / name).read_bytes()), closed=False)
    for ending in ("csv", "xlsx"):
        report = send(admin_api, exported(admin_api, "real", ending), "real", ending=ending).json()
        assert (report["concepts"], report["warnings"]) == ([], [])


def test_a_concept_without_a_label_is_named_by_what_it_shows(keywords, curator_api):
    send(curator_api, edited(exported(curator_api), {"charts": {"broader": "Topic model"}}))
    assert state("charts")["broader"] == [K + "topic+model"]


def test_a_sheet_that_was_undone_can_be_imported_again(keywords, curator_api):
    data = edited(exported(curator_api), added=[{"label (en)": "Methods", "broader": "Things"}])
    send(curator_api, data)
    undo(None, Decision.objects.get())
    assert send(curator_api, data).json()["added"] == 1
    assert send(curator_api, data).json()["decision"] is None
