import pytest

from mappings.decisions.candidates import approve
from tests.fixtures.catalogue import ACT, KEYWORDS

PAGE = "/review/matches/"


@pytest.fixture
def languages(catalogue):
    labels = {"rom": "Romany", "ron": "Romanian", "deu": "German"}
    added = "".join(
        f':{code} a skos:Concept ; skos:prefLabel "{label}"@en .\n' for code, label in labels.items()
    )
    catalogue.edit("activities.ttl", ":publishing a", added + ":publishing a")
    catalogue.edit("courses.csv", "studying", "studying|Romanian|DEU|rom|ner")
    catalogue.load()
    catalogue.ingest()
    return catalogue


def listed(client, query=""):
    return {
        term.text: f"{term.pk}-{concept.pk}" for term, concept, _ in client.get(PAGE + query).context["rows"]
    }


def test_the_doubtful_come_first_and_decided_values_not_at_all(languages, curator, viewer_client):
    approve(curator, [KEYWORDS + "maps"])
    found = listed(viewer_client)
    assert list(found)[:3] == ["rom", "DEU", "Entity tagging"]
    assert set(list(found)[3:]) == {"Romanian"}, "Exact codes are left out, unless they are doubtful."
    assert "also begins “Romanian”" in viewer_client.get(PAGE).text
    assert list(listed(viewer_client, "?q=german")) == ["DEU"]
    assert "First scripts" in viewer_client.get(f"{PAGE}{found['rom'].split('-')[0]}/records/").text


def test_overriding_and_confirming_apply_at_once_and_only_once(languages, curator_client, viewer_client):
    found = listed(curator_client)
    override = f"{PAGE}override/?match={found['rom']}"
    assert "First scripts" in curator_client.get(override).text
    assert viewer_client.post(override, {"ignore": 1}).status_code == 403
    assert curator_client.post(override, {"note": "nothing chosen"}).status_code == 400
    assert curator_client.post(override, {"suggested": ACT + "ron"}).status_code == 200
    assert curator_client.post(f"{PAGE}confirm/", {"match": [found["rom"], found["DEU"]]}).status_code == 409
    assert (
        curator_client.post(f"{PAGE}confirm/", {"match": [found["DEU"], found["Romanian"]]}).status_code
        == 200
    )
    assert listed(curator_client).keys() == {"Entity tagging"}
    languages.ingest()
    names = {name for _, name in languages.graph().links("c4")}
    assert names & {"Romany", "Romanian", "German"} == {"Romanian", "German"}
