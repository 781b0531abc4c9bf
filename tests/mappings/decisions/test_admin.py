from mappings.models import Decision
from vocabularies.models import Concept

CANDIDATES, DECISIONS = "/admin/mappings/candidate/", "/admin/mappings/decision/"


def act(client, url, action, chosen, **more):
    data = {"action": action, "_selected_action": [each.pk for each in chosen], "index": 0, **more}
    return client.post(url, data, follow=True).text


def keyed(*keys):
    return list(Concept.objects.keyed(keys))


def test_a_curator_decides_and_undoes_in_bulk(ingested, curator_client):
    before = ingested.graph()
    act(
        curator_client,
        CANDIDATES,
        "map_to",
        keyed("presenting"),
        concepts="activities:publishing",
        note="Near",
    )
    act(curator_client, CANDIDATES, "approve", keyed("python", "topic model"))
    assert "maps" in curator_client.get(CANDIDATES).text
    act(curator_client, CANDIDATES, "reject", keyed("maps"))
    assert ingested.awaiting() == {}
    assert ("activity", "Publishing") in ingested.graph().links("c1")
    taken = Decision.objects.filter(author="curator")
    assert [each.note for each in taken] == ["", "", "Near"]
    assert curator_client.get(f"{DECISIONS}{taken[0].pk}/change/").status_code == 200
    act(curator_client, DECISIONS, "undo", taken)
    assert ingested.graph() == before


def test_a_conflict_or_an_unknown_concept_changes_nothing(ingested, curator_client, admin_client):
    act(admin_client, CANDIDATES, "reject", keyed("maps"))
    assert "already decided by admin" in act(curator_client, CANDIDATES, "approve", keyed("maps", "python"))
    assert "Did you mean" in act(curator_client, CANDIDATES, "map_to", keyed("python"), concepts="publising")
    assert "python" in ingested.awaiting()
