"""Which `merge_on` values merge, which wait, and what runs and curators make of them."""

import pytest

from curation.records import decisions
from curation.records.merges import decide_merges
from ingest.graph.signals import nodes_changed
from ingest.models import Note, SharedValue
from ingest.runs.publication import roll_back
from ingest.runs.summary import in_words
from kgportal.errors import ConflictError
from mappings.history.log import undo
from mappings.models import Decision
from projects.folders.dump import dump_project
from tests.fixtures.catalogue import Exported
from tests.ingest.graph.library import read

MERGES = "/api/v1/records/merges/"


def works(prefix, count, doi):
    return [f"{prefix}{n:02},Work {prefix}{n},{doi}" for n in range(count)]


def notes(run, kind):
    return [(note.row, note.field, note.value) for note in Note.objects.of(run).filter(kind=kind)]


@pytest.mark.parametrize(
    "placeholder",
    [
        "N/A",
        "-",
        "Unknown",
        "NA",
        "?",
        "0000-0000",
        "0",
        "not listed",
        "DOI pending",
        "doi:n/a",
        "https://doi.org/",
    ],
)
def test_a_placeholder_merges_nothing(library, placeholder):
    library.run("web", f"w1,Third,{placeholder}", "w2,Real,10.5/a")
    run = library.run("press", "p0,Real,10.5/a", f"p1,First,{placeholder}", f"p2,Second,{placeholder}")
    assert {id: node.merged for id, node in read()[0].items()} == {
        "p0": ("w2",),
        "p1": (),
        "p2": (),
        "w1": (),
    }
    assert notes(run, "unmerged") == [(3, "work.doi", placeholder)]
    assert (run.merges, run.waiting_merges) == (1, 0)


@pytest.mark.parametrize(
    "value",
    ["{column: doi, prefix: 'doi:'}", "{template: 'doi:{doi}'}", "{template: 'https://doi.org/{doi}'}"],
)
def test_a_prefix_does_not_hide_a_placeholder(library, value):
    library.catalogue.edit("sources/press.yaml", "doi: doi,", f"doi: {value},")
    library.catalogue.load()
    library.run("press", *works("p", 2, "none"))
    assert len(read()[0]) == 2


def test_a_short_code_among_codes_is_no_placeholder(library):
    codes = ["DE", "FR", "NO", "NA", "n/a"]
    for source in ("press", "web"):
        library.run(source, *(f"{source}{n},Land,{code}" for n, code in enumerate(codes)))
    assert [id for id in read()[0] if id.startswith("web")] == ["web4"]


def test_a_placeholder_matches_no_end(library):
    library.run("press", "p1,First", "p2,unknown", "p3,NO")
    run = library.run("links", "p1,,unknown", "p1,,NO")
    assert read()[1] == [("p1", "resembles", "p3")]
    assert "placeholder" in Note.objects.of(run).get(kind="waiting").reason


def test_a_run_says_what_it_merged_once(library):
    library.run("press", "p1,First,10.5/a")
    run = library.run("web", "w0,Alone,10.5/b", "w1,The first,10.5/a")
    note = Note.objects.of(run).get(kind="merged")
    assert (note.row, note.value) == (3, "10.5/a")
    assert "“p1” and “w1”" in note.reason
    assert "1 merge" in in_words(run)
    for later in (library.catalogue.ingest("web"), library.run("web", "w1,The first,10.5/a", "w2,New")):
        assert (later.merges, notes(later, "merged")) == (0, [])


@pytest.mark.parametrize("order", [("press", "web"), ("web", "press")])
def test_a_value_that_too_many_have_waits_in_any_order(library, order):
    rows = {"press": works("p", 10, "see site"), "web": works("w", 1, "see site")}
    library.run(order[0], *rows[order[0]])
    assert len(read()[0]) == 1
    run = library.run(order[1], *rows[order[1]])
    assert len(read()[0]) == 11
    for each in (run, library.catalogue.ingest(order[1])):
        assert "1 merge waiting for a curator" in in_words(each)
        assert notes(each, "unmerged") == [(2, "work.doi", "see site")]
    library.run("web", "w00,No longer,10.5/z")
    assert len(read()[0]) == 2


def test_many_ids_are_usual_where_most_values_have_several(library):
    usual = [row for n in range(20) for row in works(f"u{n}-", 2, f"10.5/{n}")]
    run = library.run("press", *usual, *works("a", 20, "10.5/prolific"), *works("b", 21, "10.5/junk"))
    assert (run.merges, run.waiting_merges) == (21, 1)


def test_a_curator_merges_or_dismisses_and_can_undo(library, curator, curator_api, viewer_api):
    library.run("press", *works("p", 11, "10.5/series"))
    [waiting] = viewer_api.get(MERGES).data["results"]
    assert (waiting["value"], waiting["size"], len(waiting["ids"])) == ("10.5/series", 11, 11)
    told = []

    def listen(ids, **signal):
        told.append(len(ids))

    def decide(action, api=curator_api):
        return api.post(MERGES, {"action": action, "keys": [waiting["key"]]})

    assert decide("merge", viewer_api).status_code == 403
    nodes_changed.connect(listen)
    merging = decide("merge")
    assert (merging.status_code, told, len(read()[0])) == (201, [11], 1)
    refused = decide("dismiss")
    assert refused.status_code == 409
    assert curator.username in str(refused.data)
    assert library.run("web", "w1,Later,10.5/series").waiting_merges == 0
    assert len(read()[0]) == 1

    undo(curator, Decision.objects.get(pk=merging.data["id"]))
    assert len(read()[0]) == 12
    assert decide("dismiss").status_code == 201
    assert viewer_api.get(MERGES).data["results"] == []
    library.run("press", *works("p", 2, "10.5/series"))
    assert len(read()[0]) == 3
    assert viewer_api.get(f"{MERGES}?state=dismissed").data["results"][0]["decision"]


def test_the_page_lists_and_decides(library, curator_client):
    library.run("press", *works("p", 11, "<b>x</b>"), *works("q", 2, "x" * 5 + "y" * 3000))
    page = curator_client.get("/review/merges/")
    assert "&lt;b&gt;x&lt;/b&gt;" in page.text
    assert "Merge all 11" in page.text
    for state, action, nodes in (("waiting", "merge", 2), ("merged", "dismiss", 3)):
        [merge] = curator_client.get(f"/review/merges/?state={state}").context["merges"]
        curator_client.post("/review/merges/decide/", {"key": merge.shared.key, "action": action})
        assert len(read()[0]) == nodes


def key_of(value):
    read()
    return [SharedValue.objects.get(value=value).key]


def test_a_merge_stays_while_a_decision_on_the_merged_record_stands(library, curator):
    library.run("press", *works("p", 11, "10.5/many"), *works("q", 2, "10.5/few"))
    merging = decide_merges(curator, "merge", key_of("10.5/many"))
    picks = [decisions.correct(curator, id, "name", ["Picked"]) for id in ("p00", "q00")]
    with pytest.raises(ConflictError, match=f"Decision {picks[0].pk} "):
        undo(curator, merging)
    with pytest.raises(ConflictError, match=f"Decision {picks[1].pk} "):
        decide_merges(curator, "dismiss", key_of("10.5/few"))


def test_a_merge_before_a_rollback_is_led_by_an_id_that_stays(library, curator, monkeypatch):
    library.run("press", "p2,Second", "p3,Third")
    read()
    run = library.run("press", "p1,First", "p2,Second", "p3,Third")
    # As when the index takes longer than a decision waits.
    monkeypatch.setattr(decisions, "catch_up", lambda seconds: False)
    decisions.merge(curator, ["p1", "p2"])
    roll_back(curator, run)
    assert list(read()[0]) == ["p2", "p3"]


def test_decisions_on_values_travel_in_a_dump(library, curator, portal, tmp_path):
    library.run("press", *works("p", 11, "10.5/many"), *works("q", 2, "10.5/few"))
    decide_merges(curator, "merge", key_of("10.5/many"))
    decide_merges(curator, "dismiss", key_of("10.5/few"))
    dump_project(tmp_path / "dump")
    portal.run("load", tmp_path / "dump")
    portal.run("ingest", "press")
    portal.run("export", "csv", tmp_path / "out")
    assert Exported.read(tmp_path / "out").records() == {"p00", "q00", "q01"}
