"""What decisions name is carried along, listed for repair or protected when it changes."""

import pytest

from curation.records import decisions
from ingest.models import Source
from ingest.runs import deletion
from kgportal.errors import ConflictError, PortalError
from mappings.decisions.candidates import approve
from mappings.decisions.unused import unused_candidates
from mappings.history import proposals
from mappings.history.dependencies import followers
from mappings.history.log import undo
from mappings.history.optimistic_lock import version_of
from mappings.history.table_entries import TableEntry
from mappings.models import Decision, Table
from mappings.own_concepts.edits import add_concept, edit_concept
from mappings.schema.declarations import declarations
from mappings.schema.edits import delete_element, save_element
from mappings.tables.edits import edit
from mappings.updates.repairs import flagged, repairs, replace_concept
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to
from tests.vocabularies.helpers import EX, load
from vocabularies.actions import delete_vocabulary
from vocabularies.concept_states import state_of
from vocabularies.models import Concept, Vocabulary
from vocabularies.updates.waiting_versions import apply_version, stage_file

UPDATES = "/vocabularies/activities/updates/"


def stage(catalogue, old, new):
    text = (catalogue.folder / "activities.ttl").read_text().replace(old, new)
    return stage_file(activities(), "next.ttl", text.encode())


def activities():
    return Vocabulary.objects.get(code="activities")


def concepts_of(catalogue, id):
    return {end for start, _, end in catalogue.graph().edges if start == id and end.startswith("http")}


def declare(name, **declaration):
    return save_element(
        None, "properties", name, declaration, version_of(declarations()["properties"].get(name))
    )


def change(concept, **parts):
    concept.refresh_from_db()
    return edit_concept(None, concept, parts, "en", version_of(state_of(concept)))


@pytest.fixture
def needs_approval(admin):
    proposals.require_approval(admin, True)


# Versions of a vocabulary


@pytest.mark.parametrize("id", ["c1", "c4"], ids=["matched by its label", "mapped by a rule"])
def test_a_concept_that_was_taken_out_stays_out_under_its_new_uri(ingested, id):
    decisions.correct(None, id, "activity", [])
    apply_version(None, stage(ingested, ":analysing", ":analysis"))
    replacing = replace_concept(None, ACT + "analysing", [ACT + "analysis"])
    having = [each for each in ("c1", "c4") if ACT + "analysis" in concepts_of(ingested, each)]
    assert having == sorted({"c1", "c4"} - {id})
    assert not flagged(activities())
    undo(None, replacing)
    assert [each.code for each in flagged(activities())] == ["analysing"]


def test_a_replacement_that_the_curator_left_in_the_record_stays(ingested):
    ingested.edit("courses.csv", "analysing|presenting", "analysing|Publishing")
    ingested.ingest()
    decisions.correct(None, "c1", "activity", [ACT + "publishing"])
    apply_version(None, stage(ingested, ":analysing", ":analysis"))
    replace_concept(None, ACT + "analysing", [ACT + "publishing"])
    assert ACT + "publishing" in concepts_of(ingested, "c1")


def test_an_added_concept_that_a_version_lacks_is_in_use_and_repaired(ingested, curator_client, curator_api):
    decisions.correct(None, "c3", "activity", [ACT + "publishing"])
    version = stage(ingested, ":publishing", ":publication")
    assert "0 uses, 0 rules, 1 correction" in curator_client.get(UPDATES).text
    apply_version(None, version)
    assert "The correction of activity of the record c3" in curator_client.get(UPDATES).text
    [repair] = curator_api.get("/api/v1/vocabularies/activities/repairs/").data["results"]
    assert [each["kind"] for each in repair["others"]] == ["record"]
    curator_client.post(UPDATES + "replace/", {"concept": repair["concept"], "concepts": ACT + "publication"})
    assert ACT + "publication" in concepts_of(ingested, "c3")


def test_an_added_concept_awaits_its_repair_through_other_corrections(ingested):
    decisions.correct(None, "c3", "activity", [ACT + "publishing"])
    apply_version(None, stage(ingested, ":publishing", ":publication"))
    decisions.correct(None, "c3", "activity", [ACT + "ner"])
    assert [each.code for each in flagged(activities())] == ["publishing"]


def test_a_proposal_counts_as_a_use_and_never_gives_a_removed_concept(
    ingested, needs_approval, curator, admin, admin_client
):
    proposal = decisions.correct(curator, "c3", "activity", [ACT + "publishing"])
    version = stage(ingested, ":publishing", ":publication")
    assert "1 waiting proposal" in admin_client.get(UPDATES).text
    apply_version(None, version)
    with pytest.raises(ConflictError, match="'Publishing' is no longer in activities"):
        proposals.approve(admin, proposal)


def test_an_own_concept_moves_under_the_replacement_of_its_parent(db):
    vocabulary = load(a=':prefLabel "A"')
    add_concept(None, vocabulary, {"label": "Mine", "broader": [EX + "a"]}, "en")
    load(b=':prefLabel "B"')
    replace_concept(None, flagged(vocabulary).get().uri, [EX + "b"])
    assert Concept.objects.get(label="Mine").broader.get().uri == EX + "b"


# Candidates and own concepts


def test_a_candidate_that_was_taken_out_stays_out_once_it_is_mapped(ingested):
    decisions.correct(None, "c4", "keyword", [])
    map_to(None, [KEYWORDS + "python"], [ACT + "publishing"])
    assert [ACT + "publishing" in concepts_of(ingested, id) for id in ("c1", "c4")] == [True, False]


def test_a_candidate_that_was_taken_out_is_listed_when_a_version_matches_its_value(ingested):
    decisions.correct(None, "c1", "keyword", [KEYWORDS + "python", KEYWORDS + "topic+model"])
    apply_version(None, stage(ingested, '"Publishing"@en', '"Publishing"@en ; skos:altLabel "presenting"@en'))
    [repair] = repairs(list(flagged(activities())))
    replace_concept(None, repair.concept.uri, [each.uri for each in repair.proposals[0].concepts])
    assert [ACT + "publishing" in concepts_of(ingested, id) for id in ("c1", "c2")] == [False, True]
    assert not flagged(activities())


def test_a_candidate_that_a_correction_names_is_never_cleared(ingested):
    approval = approve(None, [KEYWORDS + "maps"])
    correction = decisions.correct(None, "c4", "keyword", [KEYWORDS + "maps"])
    assert [each.decision for each in followers(approval)] == [correction]
    undo(None, approval)
    ingested.edit("courses.csv", "misc,maps", "misc,python")
    ingested.ingest()
    assert not unused_candidates()
    undo(None, correction)
    assert [each.key for each in unused_candidates()] == ["maps"]


def test_all_values_of_a_deprecated_own_concept_go_to_its_replacement(ingested):
    approve(None, [KEYWORDS + "maps"])
    maps, before = Concept.objects.get(key="maps"), ingested.graph()
    synonyms = change(maps, synonyms=["Python", "atlases"])
    rule = edit(
        None, Table.objects.get(name="activities"), [TableEntry.of("Entity tagging", "key", [maps.uri])]
    )
    correction = decisions.correct(None, "team:Map room", "keyword", [maps.uri])
    ids = ("c1", "c2", "c3", "c4", "team:Map room")
    assert all(maps.uri in concepts_of(ingested, id) for id in ids)

    deprecation = change(maps, deprecated=True, isReplacedBy=[ACT + "cartography"])
    ingested.edit("courses.csv", "studying,python", "studying,atlases")
    ingested.ingest()
    assert {id: concepts_of(ingested, id) & {maps.uri, ACT + "cartography"} for id in ids} == {
        id: {ACT + "cartography"} for id in ids
    }
    ingested.edit("courses.csv", "studying,atlases", "studying,python")
    ingested.ingest()
    for decision in (deprecation, correction, rule, synonyms):
        undo(None, decision)
    assert ingested.graph() == before


def test_a_replacement_that_is_given_later_or_replaced_in_turn_is_followed(ingested):
    keywords = Vocabulary.objects.get(code="sshoc-keyword")
    for label in ("Python", "Scripting"):
        add_concept(None, keywords, {"label": label}, "en", code=f"own-{label}")
    python, scripting = Concept.objects.filter(uri__contains="own-").order_by("label")
    change(python, deprecated=True)
    change(python, isReplacedBy=[scripting.uri])
    assert scripting.uri in concepts_of(ingested, "c4")
    change(scripting, deprecated=True, isReplacedBy=[ACT + "publishing"])
    assert concepts_of(ingested, "c4") == {ACT + "analysing", ACT + "publishing"}


# Deleting and retyping


@pytest.mark.parametrize(("proposed", "users"), [(False, r"corrections \(topic"), (True, r"proposals \(")])
def test_a_vocabulary_is_kept_for_a_curators_value(ingested, admin, curator, proposed, users):
    vocabulary = load(a=':prefLabel "A"')
    declare("topic", vocabularies=["v"])
    proposals.require_approval(admin, proposed)
    decision = decisions.correct(curator, "c1", "topic", [EX + "a"])
    declare("topic", vocabularies=["activities"])
    with pytest.raises(ConflictError, match=users):
        delete_vocabulary(vocabulary)
    undo(admin, decision)
    delete_vocabulary(vocabulary, admin)
    assert Decision.objects.first().summary == "Delete the vocabulary v"


@pytest.mark.parametrize("proposed", [False, True])
@pytest.mark.parametrize(
    "declaration", [{"type": "integer"}, {"many": True}, {"vocabularies": ["activities"]}]
)
def test_a_property_that_only_curators_filled_is_not_deleted_or_retyped(
    ingested, admin, curator, proposed, declaration
):
    proposals.require_approval(admin, proposed)
    added = declare("remark")
    correction = decisions.correct(curator, "c1", "remark", ["Ask the author"])
    for attempt in (
        lambda: delete_element(None, "properties", "remark"),
        lambda: declare("remark", **declaration),
    ):
        with pytest.raises(PortalError, match="proposals" if proposed else "remark of the record c1"):
            attempt()
    with pytest.raises(ConflictError, match="relies on the property remark"):
        undo(None, added)
    undo(admin, correction)
    assert declare("remark", **declaration)


def test_a_loaded_folder_does_not_retype_it_either(ingested):
    decisions.correct(None, "c1", "summary", ["Long"])
    ingested.edit("project.yaml", "summary: {}", "summary: {type: date}")
    with pytest.raises(PortalError, match=r"project\.yaml.*summary of the record c1"):
        ingested.load()


def test_an_undo_does_not_bring_back_a_value_that_no_longer_fits(ingested):
    decisions.correct(None, "c1", "summary", ["Long"])
    restoring = decisions.restore(None, "c1", "summary")
    declare("summary", type="integer")
    with pytest.raises(ConflictError, match="another type now"):
        undo(None, restoring)


def test_a_deleted_source_is_in_the_history_for_good(ingested, needs_approval, curator, admin, admin_client):
    deletion.delete_source(curator, Source.objects.get())
    entry = Decision.objects.first()
    assert (entry.summary, entry.author, entry.status) == ("Delete the source courses", "curator", "taken")
    assert "Rows: 4; runs: 1" in admin_client.get(entry.get_absolute_url()).text
    assert entry.pk not in admin_client.get("/history/").context["undoable"]
    with pytest.raises(ConflictError, match="cannot be undone"):
        undo(admin, entry)


def test_undo_is_offered_only_to_those_who_may(ingested, curator_client, admin_client):
    schema, correction = declare("remark"), decisions.hide(None, "c1")
    for client, offered in ((curator_client, [False, True]), (admin_client, [True, True])):
        listed = client.get("/history/").text
        assert [f"/{each.pk}/undo/" in listed for each in (schema, correction)] == offered
        assert [
            "Why undo it" in client.get(each.get_absolute_url()).text for each in (schema, correction)
        ] == offered


# Merges


@pytest.mark.parametrize(
    "decide",
    [
        lambda: decisions.correct(None, "c1", "name", ["Finding names"]),
        lambda: decisions.correct(None, "c2", "activity", []),
        lambda: decisions.hide(None, "c1"),
    ],
)
def test_a_merge_is_undone_only_with_what_was_decided_on_the_merged_record(ingested, curator_client, decide):
    before = ingested.graph()
    merge, later = decisions.merge(None, ["c1", "c2"]), decide()
    with pytest.raises(ConflictError, match=rf"Decision {later.pk} .* relies on the merge"):
        undo(None, merge)
    assert "Undo it and 1 later" in curator_client.get(merge.get_absolute_url()).text
    undo(None, later)
    undo(None, merge)
    assert ingested.graph() == before


def test_a_merge_is_undone_despite_decisions_on_its_records_before_and_on_others_after(ingested):
    decisions.correct(None, "c2", "name", ["Mine"])
    before = ingested.graph().nodes
    merge = decisions.merge(None, ["c1", "c2"])
    decisions.merge(None, ["c3", "c4"])
    decisions.hide(None, "c3")
    undo(None, merge)
    assert [ingested.graph().nodes[id] for id in ("c1", "c2")] == [before["c1"], before["c2"]]


def test_a_proposed_pick_needs_its_merge(ingested, needs_approval, curator, admin):
    merge = decisions.merge(admin, ["c1", "c2"])
    pick = decisions.correct(curator, "c1", "name", ["Finding names"])
    with pytest.raises(ConflictError, match=f"Proposal {pick.pk} "):
        undo(admin, merge)
    decisions.separate(admin, "c2")
    with pytest.raises(ConflictError, match="no longer one"):
        proposals.approve(admin, pick)


def test_separated_records_do_not_keep_each_others_picked_values(ingested):
    decisions.merge(None, ["c1", "c2"])
    decisions.correct(None, "c1", "name", ["Finding names"])
    decisions.correct(None, "c1", "summary", ["Of both"])
    decisions.separate(None, "c2")
    nodes = ingested.graph().nodes
    assert [(nodes[id]["name"], nodes[id]["summary"]) for id in ("c1", "c2")] == [
        ("Reading at a distance", "Of both"),
        ("Finding names", "Of both"),
    ]
