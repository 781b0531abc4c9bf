import pytest

from kgportal.errors import PortalError
from mappings.decisions.candidates import approve
from mappings.history.log import undo
from mappings.models import Decision
from mappings.own_concepts.edits import add_concept
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to
from vocabularies.models import Concept, Vocabulary

ADD = "/vocabularies/sshoc-keyword/add/"


def test_a_new_concept_matches_at_once_and_goes_with_an_undo(ingested, curator, curator_client):
    fields = {"label": "Cartography", "synonyms": "maps\r\n\r\ncharts", "exactMatch": "https://example.org/x"}
    assert curator_client.post(ADD, fields).status_code == 302
    assert ("keyword", "Cartography") in ingested.graph().links("c3")
    assert "already has" in curator_client.post(ADD, {"label": "cartography"}).text
    added = Decision.objects.get()
    using = map_to(curator, [KEYWORDS + "python"], [Concept.objects.get(label="Cartography").uri])
    with pytest.raises(PortalError, match="maps values to “Cartography”"):
        undo(curator, added)
    undo(curator, using)
    undo(curator, added)
    assert "maps" in ingested.awaiting()


def test_a_concept_is_translated_and_deprecated_but_never_overwritten(ingested, curator, curator_client):
    approve(curator, [KEYWORDS + "maps"])
    concept = Concept.objects.get(uri=KEYWORDS + "maps")
    page = f"/concepts/{concept.pk}/edit/"
    assert page in curator_client.get(concept.get_absolute_url()).text

    def seen():
        return curator_client.get(page).context["form"].initial["seen"]

    first = seen()
    curator_client.post(f"{page}?language=de", {"label": "Karten", "seen": first})
    assert "Nothing was overwritten" in curator_client.post(page, {"label": "Maps", "seen": first}).text
    curator_client.post(
        page, {"label": "maps", "deprecated": "on", "isReplacedBy": ACT + "ner", "seen": seen()}
    )
    concept.refresh_from_db()
    assert concept.details == {"prefLabel": {"de": ["Karten"], "en": ["maps"]}, "isReplacedBy": [ACT + "ner"]}
    assert ("keyword", "maps") not in ingested.graph().links("c3")
    undo(curator, Decision.objects.get(summary__startswith="Deprecate"))
    assert ("keyword", "maps") in ingested.graph().links("c3")


def test_a_closed_vocabulary_stays_as_its_file_says(ingested, curator, curator_client, viewer_client):
    with pytest.raises(PortalError, match="is closed"):
        add_concept(curator, Vocabulary.objects.get(code="activities"), {"label": "New"}, "en")
    ner = Concept.objects.get(uri=ACT + "ner")
    assert curator_client.post(f"/concepts/{ner.pk}/edit/", {"label": "New"}).status_code == 400
    assert viewer_client.get(ADD).status_code == 403
