"""Roundabout ways by which visitors could learn what is kept from them."""

import pytest

from curation.records import decisions
from exchange.models.exports import FORMATS
from ingest.graph.index.upkeep import catch_up
from ingest.models import Source
from ingest.runs.deletion import delete_source
from ingest.runs.publication import roll_back
from kgportal.errors import PortalError
from mappings.models import Decision, Property
from publishing.models import PublicSite
from publishing.public.addresses import concept_address
from publishing.releases import writing
from publishing.releases.public_copies import offered
from tests.fixtures.catalogue import ACT
from tests.fixtures.releases import make_release
from tests.fixtures.secrets import hide, plant
from tests.publishing.releases.test_public_copies import act
from vocabularies.models import Concept

BY_EMAIL = """
    fetch: {file: people.csv}
    nodes: {person: {type: Person, id: email, name: name, properties: {email: email}}}
    """
MORE = """
    fetch: {file: more.csv}
    nodes: {person: {type: Person, id: id, name: name, properties: {orcid: orcid}}}
    """
DIGEST = "sources/people.yaml", "id: email", "id: {column: email, steps: [lower, digest]}"
PRIVATE = "project.yaml", "email: {}", "email: {private: true}"


@pytest.fixture(autouse=True)
def _open(db, monkeypatch):
    PublicSite(pk=1, open=True).save()
    monkeypatch.setattr(writing, "FORMATS", {"csv": FORMATS["csv"]})


@pytest.fixture
def people(catalogue):
    catalogue.edit("project.yaml", "\ntypes:", "\ntypes:\n  Person: {}")
    catalogue.edit("project.yaml", "\nproperties:", "\nproperties:\n  email: {}")
    catalogue.write("people.csv", "name,email\nAda,ada.zzmail@example.org\n")
    catalogue.write("sources/people.yaml", BY_EMAIL)
    catalogue.load()
    catalogue.ingest("people")
    return catalogue


def make_private(people):
    """Gives the run that took the addresses out of the ids."""
    people.edit(*DIGEST)
    people.load()
    run = people.ingest("people")
    people.edit(*PRIVATE)
    people.load()
    return run


def test_a_property_cannot_become_private_while_the_graph_has_ids_made_of_it(people):
    people.edit(*DIGEST)
    people.edit(*PRIVATE)
    with pytest.raises(PortalError, match="Run the source with that change, and then make it private"):
        people.load()
    assert not Property.objects.get(name="email").private


def test_no_rollback_brings_such_ids_back(people, client):
    with pytest.raises(PortalError, match="would show what the private property 'email' holds"):
        roll_back(None, make_private(people))
    listed = client.get("/sitemap-records.xml").text
    assert ("/public/record/" in listed, "zzmail" in listed) == (True, False)


def test_a_release_with_such_ids_stays_withheld_when_its_copy_is_made_again(people, admin_api):
    make_release("1.0")
    make_private(people)
    assert "email" in act(admin_api, "remake")["withheld"]
    later = make_release("2.0")
    assert offered() == [later]


def replace_id(catalogue):
    """`new` merges with `zzid`, which the source then drops."""
    catalogue.edit("people.csv", "p1,Ada", "new,Wombat Zzname,,0003,,,,\np1,Ada")
    catalogue.ingest("people")
    catch_up()
    catalogue.edit("people.csv", "zzid,Wombat Zzname,,0003,zzkeyword|python,c1,,bo.zzmail@example.org\n", "")
    catalogue.edit("people.csv", "zztwin,Wombat Zzname,,0003,,,,\n", "")
    catalogue.ingest("people")
    catch_up()


def test_a_copy_is_withheld_that_has_a_hidden_record_under_a_former_id(ingested):
    plant(ingested)
    release = make_release("1.0")
    replace_id(ingested)
    assert offered() == [release]
    decisions.hide(None, "new")
    assert offered() == []


def test_a_copy_is_withheld_whose_record_was_hidden_after_its_id_changed(ingested, admin_api):
    release = make_release("1.0")
    ingested.edit("courses.csv", "c4,First scripts", "c9,First scripts")
    ingested.ingest()
    assert offered() == [release]
    decisions.hide(None, "c9")
    assert offered() == []
    assert not act(admin_api, "remake")["withheld"]
    assert offered() == [release]


def test_a_record_stays_hidden_when_its_source_drops_the_hidden_id(ingested, client):
    plant(ingested)
    hide()
    replace_id(ingested)
    assert client.get("/public/record/?id=new").status_code == 404
    assert "Zzname" not in client.get("/public/search/?q=wombat").text
    assert Decision.objects.latest("pk").summary == "Keep “Wombat Zzname” hidden"
    decisions.show(None, "new")
    assert client.get("/public/record/?id=new").status_code == 200


@pytest.mark.parametrize(
    "withdraw", [lambda run: roll_back(None, run), lambda run: delete_source(None, run.source)]
)
def test_a_record_stays_hidden_when_the_hidden_id_s_source_is_withdrawn(ingested, client, withdraw):
    plant(ingested)
    hide()
    run = Source.objects.get(name="people").published
    ingested.write("more.csv", "id,name,orcid\nnew,Wombat Zzname,0003\np9,Cy Fenn,0009\n")
    ingested.write("sources/more.yaml", MORE)
    ingested.load(force=True)
    ingested.ingest("more")
    withdraw(run)
    assert [client.get(f"/public/record/?id={id}").status_code for id in ("new", "p9")] == [404, 200]


def test_a_hidden_id_that_leaves_its_merged_record_has_that_as_its_successor(ingested, admin_api):
    plant(ingested)
    hide()
    replace_id(ingested)
    rows = admin_api.get("/api/v1/sheets/successors/").json()["results"]
    assert [(row["action"], row["record"]) for row in rows] == [("carry", "new")] * 2


def test_a_concept_s_page_names_no_candidate(ingested, client):
    concept = Concept.objects.get(uri=ACT + "ner")
    concept.details["exactMatch"] = [Concept.objects.get(key="python").uri, "https://example.org/elsewhere"]
    concept.save()
    page = client.get(concept_address(concept.uri)).text
    assert ("elsewhere" in page, "python" in page) == (True, False)


def test_what_a_service_has_only_offered_is_no_filter(ingested, client):
    vocabulary = Concept.objects.get(uri=ACT + "ner").vocabulary
    offer = Concept.objects.create(vocabulary=vocabulary, uri=ACT + "o", label="Zzoffer", status="offered")
    assert "Zzoffer" not in client.get(f"/public/search/?concept={offer.pk}").text
