"""A decision that repeats a standing one, or that one would override, is refused on every route."""

import pytest

from exchange.marketplace.server import decisions as marketplace
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, Role, User
from mappings.decisions.candidates import approve
from mappings.decisions.choice import Choice, map_or_reject
from mappings.decisions.nominations import nominate
from mappings.history import proposals
from mappings.history.log import undo
from mappings.history.table_entries import TableEntry, table_named
from mappings.models import Decision, Field, Table, Term
from mappings.tables.edits import edit, import_entries, put_entry
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject
from vocabularies.models import Concept, Vocabulary

PRESENTING, MAPS = KEYWORDS + "presenting", KEYWORDS + "maps"
BY_ADMIN = r"by admin on \d{4}-\d\d-\d\d at \d\d:\d\d"


def activity():
    return Field.objects.get(property__name="activity")


def ignoring(value, match="key"):
    return TableEntry.of(value, match, [])


@pytest.fixture
def colleague(db):
    return User.objects.create_user("colleague", role=Role.CURATOR)


@pytest.fixture(params=["in its field", "in its table", "in its property's table"])
def settled_locally(request, ingested, admin):
    if request.param == "in its field":
        return reject(admin, [PRESENTING], field=activity())
    table = table_named("activities" if request.param == "in its table" else "@activity")
    return edit(admin, table, [ignoring("Presenting")])


def test_a_value_settled_in_a_table_or_field_is_decided_on_no_other_route(
    settled_locally, curator_client, curator_api
):
    pk = Concept.objects.get(uri=PRESENTING).pk
    htmx = {"HX-Request": "true"}
    answers = [
        curator_api.post(
            "/api/v1/decisions/", {"action": "reject", "candidates": [PRESENTING]}, format="json"
        ),
        curator_api.post(
            "/api/v1/tables/@keyword/rules/", {"value": "presenting", "ignore": True}, format="json"
        ),
        curator_client.post("/review/decide/", {"action": "approve", "item": f"c{pk}"}, headers=htmx),
    ]
    assert [each.status_code for each in answers] == [409] * 3
    for action in ("approve", "reject"):
        form = {"action": action, "_selected_action": [pk], "index": 0}
        answers.append(curator_client.post("/admin/mappings/candidate/", form, follow=True))
    for answer in answers:
        assert "was already decided by admin on" in answer.text
    assert Decision.objects.first() == settled_locally


def test_the_marketplace_does_not_decide_it_again_either(settled_locally, curator):
    presenting, maps = (Concept.objects.get(uri=uri) for uri in (PRESENTING, MAPS))
    for act in (
        lambda: marketplace.commit(curator, presenting),
        lambda: marketplace.delete(curator, presenting, force=True),
        lambda: marketplace.merge(curator, maps, [presenting]),
    ):
        with pytest.raises(ConflictError, match=f"already decided {BY_ADMIN}"):
            act()


def test_a_second_decision_for_one_field_names_the_first(ingested, admin, curator):
    ingested.edit("courses.csv", ",maps,", ",maps|presenting,")
    ingested.ingest()
    reject(admin, [PRESENTING], field=activity())
    with pytest.raises(ConflictError, match=f"already decided {BY_ADMIN}.*: Reject “presenting” in courses"):
        map_to(curator, [PRESENTING], [ACT + "ner"], field=activity())
    # The other field still waits, so a decision for everywhere has something to do.
    map_to(curator, [PRESENTING], [ACT + "ner"])
    assert ("activity", "Named entity recognition") in ingested.graph().links("c3")
    assert ("activity", "Named entity recognition") not in ingested.graph().links("c1")


def test_a_rule_behind_another_is_refused_unless_something_else_has_effect(ingested, admin, curator):
    table = table_named("activities")
    edit(admin, table, [ignoring("presenting", "exact")])
    with pytest.raises(ConflictError, match=f"'presenting' was already decided {BY_ADMIN}"):
        edit(curator, table, [TableEntry.of("presenting", "key", [ACT + "ner"])])
    entries = [TableEntry.of(value, "key", [ACT + "ner"]) for value in ("presenting", "not seen yet")]
    assert import_entries(curator, table, entries, whole=False).changes.count() == 2


def test_typography_hides_no_conflict(ingested, admin, curator):
    ingested.edit("courses.csv", ",maps,", ",Editor’s pick,")
    ingested.ingest()
    pick = Concept.objects.get(label="Editor’s pick").uri
    edit(admin, table_named("@keyword"), [ignoring("editor’s pick")])
    for act in (lambda: approve(curator, [pick]), lambda: map_to(curator, [PRESENTING], [pick])):
        with pytest.raises(ConflictError, match=BY_ADMIN):
            act()


def test_a_note_is_not_overwritten_by_a_second(ingested, admin, curator):
    Vocabulary.objects.filter(code="activities").update(closed=True)
    nominate(admin, Choice([PRESENTING]), "activities", "Often asked for")
    with pytest.raises(ConflictError, match=f"already requested.*{BY_ADMIN}"):
        nominate(curator, Choice([PRESENTING]), "activities", "Another reason")


def test_no_rule_brings_back_a_rejected_candidate(ingested, admin, curator):
    table = table_named("activities")
    edit(curator, table, [TableEntry.of("charts", "key", [MAPS])])
    removal = edit(curator, table, remove=[ignoring("charts")])
    reject(admin, [MAPS])
    refused = f"'maps', which was itself rejected {BY_ADMIN}"
    for user in (curator, None):
        with pytest.raises(ConflictError, match=refused):
            import_entries(user, table, [TableEntry.of("presenting", "key", [MAPS])], whole=False)
    with pytest.raises(ConflictError, match=refused):
        map_to(curator, [PRESENTING], [MAPS])
    with pytest.raises(ConflictError, match=refused):
        undo(curator, removal)
    assert "maps" not in ingested.awaiting()


def test_an_import_may_name_a_candidate_whose_rejection_it_removes(ingested, admin):
    reject(admin, [MAPS])
    import_entries(
        admin, Table.objects.get(name="@keyword"), [TableEntry.of("python", "key", [MAPS])], whole=True
    )
    assert ingested.awaiting()["maps"] == 3


def test_the_values_tab_says_who_decided_a_value_meanwhile(ingested, admin, curator_client):
    rows = curator_client.get("/tables/activities/?tab=values").context["rows"]
    url = next(row.url for row in rows if row.term.text == "presenting")
    approve(admin, [PRESENTING])
    answer = curator_client.post(url, {"action": "ignore"}, headers={"HX-Request": "true"})
    assert answer.status_code == 409
    assert "by admin on" in answer.text
    assert "Approve “presenting”" in answer.text


def test_django_admin_does_not_drop_concepts_that_were_filled_in(ingested, curator_client):
    for action in ("approve", "reject"):
        pk = Concept.objects.get(uri=MAPS).pk
        form = {"action": action, "_selected_action": [pk], "index": 0, "concepts": "activities:ner"}
        assert (
            "takes no concepts" in curator_client.post("/admin/mappings/candidate/", form, follow=True).text
        )
    assert "maps" in ingested.awaiting()


class TestProposals:
    @pytest.fixture(autouse=True)
    def approval(self, ingested, admin):
        proposals.require_approval(admin, True)

    @pytest.mark.parametrize("rival", [reject, approve])
    @pytest.mark.parametrize("place", ["field", "table"])
    def test_one_for_a_field_or_table_marks_the_item(self, curator, colleague, curator_client, rival, place):
        if place == "field":
            proposal = map_to(curator, [PRESENTING], [ACT + "ner"], field=activity())
        else:
            proposal = edit(curator, table_named("activities"), [ignoring("presenting")])
        items = curator_client.get("/review/").context["items"]
        assert {item.label: item.proposal for item in items if item.proposal} == {"presenting": proposal}
        with pytest.raises(ConflictError, match=f"Proposal {proposal.pk} .* made by curator on"):
            rival(colleague, [PRESENTING])

    def test_one_for_everywhere_excludes_one_for_a_field(self, curator, colleague, curator_client):
        value = Choice(values=[("activity", "Mapping")])
        map_or_reject(curator, value, [], field=activity())
        assert [item.label for item in curator_client.get("/review/").context["items"] if item.proposal] == [
            "Mapping"
        ]
        approve(curator, [PRESENTING])
        for choice, where in ((value, None), (Choice([PRESENTING]), activity())):
            with pytest.raises(ConflictError, match="awaits an admin"):
                map_or_reject(colleague, choice, [ACT + "ner"], field=where)

    def test_those_for_different_fields_are_no_rivals(self, ingested, admin, curator, colleague):
        ingested.edit("courses.csv", ",maps,", ",maps|presenting,")
        ingested.ingest()
        fields = [term.field for term in Term.objects.filter(text="presenting")]
        made = [
            reject(user, [PRESENTING], field=each)
            for user, each in zip((curator, colleague), fields, strict=True)
        ]
        proposals.answer_all(admin, made, approved=True)
        assert "presenting" not in ingested.awaiting()

    def test_one_is_overtaken_by_a_decision_in_another_table(self, admin, curator):
        proposal = reject(curator, [PRESENTING])
        map_to(admin, [PRESENTING], [ACT + "ner"], field=activity())
        with pytest.raises(ConflictError, match=f"taken {BY_ADMIN} UTC, has overtaken it"):
            proposals.approve(admin, proposal)

    def test_one_that_maps_to_a_candidate_falls_with_that(self, ingested, admin, curator):
        proposal = map_to(curator, [PRESENTING], [MAPS])
        reject(admin, [MAPS])
        with pytest.raises(ConflictError, match=BY_ADMIN):
            proposals.approve(admin, proposal)
        assert "maps" not in ingested.awaiting()

    @pytest.mark.parametrize("order", [1, -1])
    def test_a_mapping_to_a_candidate_and_its_rejection_are_not_both_approved(self, admin, curator, order):
        acts = [lambda: map_to(curator, [PRESENTING], [MAPS]), lambda: reject(curator, [MAPS])]
        made = [act() for act in acts[::order]]
        with pytest.raises(ConflictError, match="cannot be approved"):
            proposals.answer_all(admin, made, approved=True)


@pytest.mark.parametrize(
    ("standing", "table", "pattern", "goals"),
    [
        (ignoring("presenting"), "activities", "pres.*", [ACT + "ner"]),
        (ignoring("presenting"), "activities", "presenting", []),
        (ignoring("pres.*", "pattern"), "activities", "presen.+", []),
        (ignoring("pres.*", "pattern"), "activities", "PRES.*", [ACT + "ner"]),
        (ignoring("pres.*", "pattern"), "@activity", "presen.+", [ACT + "ner"]),
    ],
)
def test_a_pattern_that_is_overridden_or_repeats_a_rule_is_refused(
    ingested, admin, curator, standing, table, pattern, goals
):
    edit(admin, table_named("activities"), [standing])
    with pytest.raises(ConflictError, match=f"'presenting' was already decided {BY_ADMIN}"):
        edit(curator, table_named(table), [TableEntry.of(pattern, "pattern", goals)])


@pytest.mark.parametrize(
    ("standing", "goals"), [(ignoring("presenting"), []), (ignoring("p.*", "pattern"), [ACT + "ner"])]
)
def test_a_pattern_for_later_values_or_to_be_moved_up_is_taken_and_says_so(
    ingested, curator, standing, goals
):
    table = table_named("activities")
    edit(curator, table, [standing])
    decision = put_entry(curator, table, TableEntry.of("pres.*", "pattern", goals), "")
    assert "earlier rules answer for all that it covers" in decision.summary
    assert "earlier" not in put_entry(curator, table, ignoring(".*ing", "pattern"), "").summary


def test_a_table_that_is_new_to_the_portal_revives_no_candidate_but_a_dump_loads_whole(ingested, admin):
    reject(admin, [MAPS])
    ingested.write("tables/more.csv", f"value,concept\ncharts,{MAPS}\n")
    with pytest.raises(PortalError, match=rf"more\.csv.*'maps', which was itself rejected {BY_ADMIN}"):
        ingested.load()
    Project.objects.update(name="")
    assert "rejected" in ingested.load().warnings["Table more"][0]
    assert Table.objects.get(name="more").rules.get().concept.uri == MAPS
