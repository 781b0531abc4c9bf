import pytest
from django.db import transaction

from curation.records import decisions as deciding
from ingest.graph.signals import nodes_changed
from ingest.models.overrides import NodeOverride
from kgportal.errors import ConflictError, PortalError
from mappings.history.files import import_history
from mappings.history.log import undo
from projects.folders.dump import dump_project
from tests.fixtures.catalogue import ACT, KEYWORDS


def test_a_correction_outlasts_runs_until_it_is_undone(ingested, curator):
    decision = deciding.correct(curator, "c1", "year", [" 1999 "], "A typing error")
    ingested.edit("courses.csv", "2021", "2020")
    ingested.ingest()
    assert ingested.graph().nodes["c1"]["year"] == 1999
    undo(curator, decision)
    assert ingested.graph().nodes["c1"]["year"] == 2020
    deciding.correct(curator, "c1", "year", [])
    assert "year" not in ingested.graph().nodes["c1"]
    deciding.restore(curator, "c1", "year")
    assert not NodeOverride.objects.exists()


def test_concepts_are_corrected_by_difference_so_that_new_values_still_arrive(ingested):
    deciding.correct(None, "c4", "activity", [ACT + "publishing"])
    ingested.edit("courses.csv", "2023,studying", "2023,studying|Entity tagging")
    ingested.ingest()
    graph = ingested.graph()
    assert {name for relation, name in graph.links("c4") if relation == "activity"} == {
        "Publishing",
        "Named entity recognition",
    }
    assert ("activity", "Analysing") in graph.links("c1")


def test_a_hidden_record_takes_its_edges_along(ingested):
    before = ingested.graph()
    changed = []

    def note(ids, **signal):
        changed.append(ids)

    nodes_changed.connect(note)
    decisions = [deciding.hide(None, id) for id in ("c1", "team:Map room")]
    ingested.ingest()
    graph = ingested.graph()
    assert graph.records() == {"c2", "c3", "c4", "team:Text lab"}
    assert [edge for edge in graph.edges if edge[1] in ("follows", "taught_by")] == [
        ("c2", "taught_by", "team:Text lab")
    ]
    for decision in decisions:
        undo(None, decision)
    assert ingested.graph() == before
    assert changed == [{"c1"}, {"team:Map room"}] * 2


@pytest.mark.parametrize(
    ("id", "property", "values", "message"),
    [
        ("c9", "year", ["1"], "No record has the id"),
        ("c1", "yeer", ["1"], "Did you mean 'year'"),
        ("c1", "year", ["soon"], "soon"),
        ("c1", "year", ["1", "2"], "one value"),
        ("c1", "year", ["2021"], "already so"),
        ("c1", "activity", [KEYWORDS + "maps"], "takes concepts of activities"),
        ("c1", "keyword", [KEYWORDS + "maps"], "still a candidate"),
    ],
)
def test_a_wrong_correction_is_refused(ingested, id, property, values, message):
    with pytest.raises(PortalError, match=message):
        deciding.correct(None, id, property, values)
    assert not NodeOverride.objects.exists()


def test_two_curators_never_overwrite_each_other(ingested, viewer_api):
    record = viewer_api.get("/api/v1/records/record/", {"id": "c1"}).json()
    seen = record["properties"][0]["version"]
    deciding.correct(None, "c1", "name", ["Mine"], seen=seen)
    with pytest.raises(ConflictError, match="meanwhile"):
        deciding.correct(None, "c1", "name", ["Theirs"], seen=seen)


def test_rulings_travel_with_a_dump(ingested, tmp_path):
    with transaction.atomic():
        deciding.correct(None, "c1", "name", ["=Mine"])
        deciding.correct(None, "c3", "activity", ["publishing"])
        deciding.merge(None, ["c1", "c2"])
        deciding.hide(None, "c4")
        expected = ingested.graph()
        dump_project(tmp_path / "dump")
        transaction.set_rollback(True)
    assert ingested.graph() != expected
    import_history("decisions.csv", (tmp_path / "dump/decisions.csv").read_bytes())
    assert ingested.graph() == expected
