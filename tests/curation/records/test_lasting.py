"""A correction keeps its meaning when the rules and merges under it change."""

import pytest

from curation.records import decisions
from curation.records.provenance import REMOVED, trace
from curation.records.search import Search
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.models import NodeOverride
from mappings.history.log import undo
from mappings.history.table_entries import TableEntry, table_named
from mappings.models import Field
from mappings.tables.edits import edit
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to
from tests.fixtures.index import stored_records
from tests.ingest.graph.library import Library, read
from vocabularies.models import Concept

PRESENTING, PUBLISHING = KEYWORDS + "presenting", ACT + "publishing"


def having(catalogue, uri):
    """The records that link to a concept, in the export and in search alike."""
    ids = {start for start, _, end in catalogue.graph().edges if end == uri}
    catch_up()
    assert Search(concepts=[Concept.objects.get(uri=uri)]).count() == len(ids)
    return ids


def as_first_release_stored():
    for each in NodeOverride.objects.filter(aspect="value"):
        each.state = {
            key: value for key, value in each.state.items() if key not in ("from", "values", "was", "with")
        }
        each.save()


def by_a_version(catalogue):
    catalogue.edit("activities.ttl", '"Publishing"@en', '"Publishing"@en ; skos:altLabel "presenting"@en')
    catalogue.load()


@pytest.mark.parametrize(
    "send",
    [
        lambda _: edit(None, table_named("activities"), [TableEntry.of("presenting", "key", [PUBLISHING])]),
        lambda _: edit(None, table_named("@activity"), [TableEntry.of("pres.*", "pattern", [PUBLISHING])]),
        lambda _: map_to(
            None, [PRESENTING], [PUBLISHING], field=Field.objects.get(property__name="activity")
        ),
        by_a_version,
    ],
    ids=["a table", "a pattern", "one field", "a version"],
)
def test_a_candidate_that_was_taken_out_stays_out_however_its_value_is_mapped(catalogue, send):
    catalogue.edit("courses.csv", "studying,python", "studying,presenting")
    catalogue.load()
    catalogue.ingest()
    decisions.correct(None, "c1", "keyword", [KEYWORDS + "python", KEYWORDS + "topic+model"])
    send(catalogue)
    assert (having(catalogue, PUBLISHING), having(catalogue, PRESENTING)) == ({"c2", "c3"}, {"c4"})
    part = Part(["c1"])
    shown = {value.text: value.status for each in trace(part, part.nodes())["c1"] for value in each.values}
    assert shown[PUBLISHING] == REMOVED
    decisions.correct(None, "c1", "keyword", [KEYWORDS + "python"])
    assert having(catalogue, PUBLISHING) == {"c2", "c3"}
    decisions.restore(None, "c1", "keyword")
    assert having(catalogue, PUBLISHING) == {"c1", "c2", "c3"}


@pytest.mark.parametrize("is_old", [False, True])
def test_the_same_word_in_another_field_stays_in(catalogue, is_old):
    catalogue.edit("courses.csv", "studying,python", "publishing,publishing")
    catalogue.load()
    catalogue.ingest()
    decisions.correct(None, "c4", "keyword", [])
    if is_old:
        as_first_release_stored()
    edit(None, table_named("@keyword"), [TableEntry.of("publishing", "key", [ACT + "ner"])])
    assert (having(catalogue, PUBLISHING), having(catalogue, ACT + "ner")) == ({"c4"}, {"c2"})


def names():
    found = {id: node.name for id, node in read()[0].items()}
    assert dict(stored_records("id, name")) == found
    return found


@pytest.fixture(params=["new", "old"])
def picked(request, catalogue):
    library = Library(catalogue)
    library.run("press", "a,Ash,10.1/x")
    library.run("web", "b,Birch,10.1/x")
    decisions.correct(None, "a", "name", ["Birch"])
    if request.param == "old":
        as_first_release_stored()
    assert names() == {"a": "Birch"}
    return library


def test_a_pick_leaves_with_its_record_when_merge_on_goes_and_returns_with_it(picked):
    picked.catalogue.edit("project.yaml", "merge_on: [doi, isbn]", "merge_on: []")
    picked.catalogue.load()
    assert names() == {"a": "Ash", "b": "Birch"}
    picked.catalogue.edit("project.yaml", "merge_on: []", "merge_on: [doi]")
    picked.catalogue.load()
    assert names() == {"a": "Birch"}


def test_a_pick_leaves_with_its_record_when_a_run_parts_them_but_outlasts_that_record(picked):
    picked.run("web", "b,Birch,10.1/y")
    assert names() == {"a": "Ash", "b": "Birch"}
    picked.run("web", "c,Cedar,10.1/z")
    assert names() == {"a": "Birch", "c": "Cedar"}
    picked.run("web", "b,Birch", "c,Cedar,10.1/z")
    assert names() == {"a": "Ash", "b": "Birch", "c": "Cedar"}


def test_a_pick_does_not_return_when_its_own_record_is_renamed(catalogue):
    library = Library(catalogue)
    library.run("press", "a,Ash,10.1/x", "b,Birch,10.1/x")
    pick = decisions.correct(None, "a", "name", ["Birch"])
    library.run("press", "a,Ash,10.1/x", "b,Beech,10.1/y")
    assert names() == {"a": "Ash", "b": "Birch"}
    renaming = decisions.correct(None, "b", "name", ["Box"])
    assert names() == {"a": "Ash", "b": "Box"}
    undo(None, renaming)
    undo(None, pick)
    assert names() == {"a": "Ash", "b": "Beech"}
