import pytest
from django.core.exceptions import PermissionDenied

from kgportal.errors import ConflictError
from kgportal.models import Project, Role, User
from kgportal.web.downloads import csv_text
from mappings.decisions import candidates
from mappings.history import files, proposals
from mappings.history.log import last_decisions, undo
from mappings.models import Comment, Decision, Rule
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject

PRESENTING = [KEYWORDS + "presenting"]


@pytest.fixture
def switch(ingested, admin):
    return proposals.require_approval(admin, True)


@pytest.fixture
def proposal(switch, curator):
    return map_to(curator, PRESENTING, [ACT + "publishing"], "the same thing")


def test_a_proposal_has_no_effect_until_approved(ingested, proposal, admin):
    assert proposal.proposed
    assert "presenting" in ingested.awaiting()
    assert not last_decisions("rule", [proposal.changes.get().subject])
    taken = proposals.approve(admin, proposal)
    assert (taken.author, taken.reviewer, taken.note) == ("curator", "admin", "the same thing")
    assert ("activity", "Publishing") in ingested.graph().links("c1")
    with pytest.raises(ConflictError, match="already approved by admin"):
        proposals.decline(admin, proposal)


def test_a_curators_undo_is_a_proposal_too(ingested, proposal, admin, curator):
    taken = proposals.approve(admin, proposal)
    asked = undo(curator, taken)
    assert asked.proposed
    assert "presenting" not in ingested.awaiting()
    assert proposals.approve(admin, asked).undoes == taken
    assert "presenting" in ingested.awaiting()


def test_only_its_author_withdraws_it_and_only_admins_touch_the_switch(switch, proposal, curator):
    with pytest.raises(PermissionDenied):
        undo(User.objects.create_user("other", role=Role.CURATOR), proposal)
    with pytest.raises(PermissionDenied):
        undo(curator, switch)
    assert undo(curator, proposal).status == "withdrawn"


@pytest.mark.parametrize("rival", [candidates.approve, reject])
def test_rivals_on_one_candidate_conflict(proposal, curator, admin, rival):
    with pytest.raises(ConflictError, match="awaits an admin"):
        rival(curator, PRESENTING)
    rival(admin, PRESENTING)
    with pytest.raises(ConflictError, match="has overtaken it"):
        proposals.approve(admin, proposal)
    assert Decision.objects.awaiting().get() == proposal


def test_proposals_comments_and_the_switch_travel_in_the_history_file(ingested, proposal, curator, admin):
    def dumped():
        return "".join(csv_text(files.COLUMNS, files.history_rows())).encode()

    early = dumped()
    undo(curator, proposals.approve(admin, proposal))
    proposals.decline(admin, reject(curator, [KEYWORDS + "maps"]), "=Keep it")
    late = dumped()
    Rule.objects.filter(table__name="@keyword").delete()
    Decision.objects.update(undoes=None, proposal=None, would_undo=None)
    for model in (Decision, Comment):
        model.objects.all().delete()
    Project.objects.update(needs_approval=False)

    files.import_history("decisions.csv", early)
    assert Project.get().needs_approval
    assert not Rule.objects.filter(table__name="@keyword")
    for _ in range(2):
        files.import_history("decisions.csv", late)
    assert dumped() == late
    assert ingested.awaiting().keys() == {"maps", "python", "topic model"}
    proposals.approve(admin, Decision.objects.awaiting().get())
    assert "presenting" in ingested.awaiting()


def test_pages_and_api_let_only_admins_answer(proposal, curator_client, admin_client, curator_api, admin_api):
    assert "Withdraw" in curator_client.get("/history/proposals/").text
    assert "no effect until" in admin_client.get(proposal.get_absolute_url()).text
    form = {"decision": proposal.pk, "answer": "declined", "note": "Too wide"}
    assert curator_client.post("/history/proposals/answer/", form).status_code == 403
    url = f"/api/v1/decisions/{proposal.pk}/approve/"
    assert curator_api.post(url).status_code == 403
    admin_client.post("/history/proposals/answer/", form)
    assert "declined by admin" in admin_client.get("/history/proposals/?answered").text
    assert admin_api.post(url).status_code == 409
    off = {"path": "/api/v1/approval/", "data": {"needs_approval": False}, "format": "json"}
    assert curator_api.put(**off).status_code == 403
    assert admin_api.put(**off).json() == {"needs_approval": False}
