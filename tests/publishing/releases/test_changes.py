import csv
import io

from curation.records import decisions
from publishing.releases import changes
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to
from tests.fixtures.releases import make_release
from tests.publishing.releases.conftest import FEE

API = "/api/v1/releases"


def counts(reply):
    return reply["added"], reply["changed"], reply["removed"]


def test_changes_go_down_to_values_concepts_and_edges(school, viewer_api, viewer_client, monkeypatch):
    make_release("v1.0")
    school.edit("courses.csv", "Finding names,2022", "Finding names,2024")
    school.edit("courses.csv", FEE, "5")
    school.edit("courses.csv", "c4,First scripts", "c5,=Next scripts")
    school.edit("activities.ttl", '"Entity tagging"@en', '"Entity tagging"@en, "NER"@en')
    school.edit("activities.ttl", '"Analysing"@en', '"Analysis"@en')
    school.load()
    school.ingest()
    map_to(None, [KEYWORDS + "maps"], [ACT + "cartography"])
    make_release("v1.1")

    summary = viewer_api.get(f"{API}/v1.1/changes/?since=v1.0").json()
    assert (counts(summary), counts(summary["concepts"])) == ((1, 3, 1), (0, 2, 0))
    assert {"kind": "value", "property": "year", "records": 1, "added": 1, "removed": 1} in summary[
        "properties"
    ]
    monkeypatch.setattr(changes, "STEP", 2)
    text = b"".join(viewer_client.get("/releases/v1.1/changes/download/").streaming_content).decode(
        "utf-8-sig"
    )
    rows = list(csv.DictReader(io.StringIO(text)))
    shown = ("id", "property", "action", "value", "label", "detail")
    changed = [row for row in rows if row["change"] == "changed" and row["subject"] == "record"]
    assert [tuple(row[name] for name in shown) for row in changed] == [
        ("c1", "taught_by", "removed", "team:Text lab", "Text lab", f"fee: {FEE}"),
        ("c1", "taught_by", "added", "team:Text lab", "Text lab", "fee: 5"),
        ("c2", "year", "removed", "2022", "", ""),
        ("c2", "year", "added", "2024", "", ""),
        ("c3", "activity", "added", ACT + "cartography", "Mapping", ""),
        ("c3", "keyword", "removed", KEYWORDS + "maps", "maps", ""),
    ]
    assert {(row["change"], row["name"]) for row in rows if row["id"] in ("c4", "c5")} == {
        ("removed", "First scripts"),
        ("added", "'=Next scripts"),
    }

    def details(query):
        return viewer_api.get(f"{API}/v1.1/changes/details/?{query}").json()["results"]

    assert [each["id"] for each in details("change=changed&page_size=2&page=2")] == ["c3"]
    [concept] = details("subject=concepts&q=ENTITY")
    assert concept["differences"] == [
        {
            "kind": "value",
            "property": "altLabel@en",
            "removed": [],
            "added": [{"value": "NER", "label": "", "detail": ""}],
        }
    ]


def test_any_two_releases_can_be_compared(ingested, viewer_api):
    make_release("a")
    decisions.merge(None, ["c3", "c4"])
    make_release("b")
    make_release("c")

    def changes_of(query):
        return viewer_api.get(f"{API}/{query}").json()

    assert (counts(changes_of("a/changes/")), changes_of("a/changes/")["since"]) == ((6, 0, 0), None)
    assert (counts(changes_of("c/changes/")), changes_of("c/changes/")["since"]) == ((0, 0, 0), "b")
    assert counts(changes_of("c/changes/?since=a")) == (0, 1, 1)
    [gone] = changes_of("c/changes/details/?since=a&change=removed")["results"]
    assert (gone["id"], gone["merged_into"]) == ("c4", "c3")
    [merged] = changes_of("c/changes/details/?since=a&change=changed")["results"]
    assert (merged["differences"][-1]["kind"], merged["differences"][-1]["added"][0]["value"]) == (
        "merged",
        "c4",
    )
    assert "no release 'z'" in changes_of("c/changes/?since=z")["detail"]
