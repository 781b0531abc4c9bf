from django.core.files.storage import default_storage
from django.urls import reverse

from ingest.models import Run
from ingest.runs.tasks import rebuild_damaged
from ingest.store.reading import Store
from mappings.history import log
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to

DATA = ':a kg:activity "publishing", "Folk Song"@en . [] kg:activity "folk-song" . :b :other "tune" .'


def resolve(index, graph, wanted):
    assert index.api.patch(f"/api/v1/graphs/{graph.pk}/", {"resolves_literals": wanted}).status_code == 200
    index.check()


def test_literals_follow_tables_decisions_and_withdrawals(index, graph, catalogue, curator):
    def concepts():
        return index.values("?s kg:activity|kg:keyword ?x FILTER isIRI(?x)")

    catalogue.load()
    resolve(index, graph, True)
    submission, candidate = index.submit(DATA), f"{KEYWORDS}folk+song"
    assert catalogue.awaiting() == {"folk song": 2}
    assert [(entry.concept, entry.occurrences) for entry in Run.objects.get().log.all()] == [(candidate, 2)]
    assert concepts() == [f"{ACT}publishing", candidate, candidate]
    assert index.values(f"<{candidate}> a ?x") == ["http://www.w3.org/2004/02/skos/core#Concept"]

    decision = map_to(curator, [candidate], [f"{ACT}ner"])
    index.check()
    assert concepts() == [f"{ACT}ner", f"{ACT}ner", f"{ACT}publishing"]
    log.undo(curator, decision)
    index.check()
    assert concepts() == [f"{ACT}publishing", candidate, candidate]

    index.submit(':c kg:keyword "folk song" .')
    index.withdraw(submission)
    assert (catalogue.awaiting(), concepts()) == ({"folk song": 1}, [candidate])
    index.check()


def test_a_damaged_part_is_rebuilt_from_the_submissions(index, graph, catalogue):
    catalogue.load()
    resolve(index, graph, True)
    index.submit(DATA)
    index.withdraw(index.submit(':c kg:keyword "gone" .'))
    default_storage.delete(Store.live().parts[0].files["uses"].name)
    rebuild_damaged()
    index.check()
    assert (Store.live().is_whole(), Store.live().size("rows")) == (True, 2)
    assert catalogue.awaiting() == {"folk song": 2}


def test_the_setting_and_the_schema_reach_earlier_submissions(index, graph, catalogue):
    catalogue.load()
    index.submit(DATA)
    assert catalogue.awaiting() == {}
    resolve(index, graph, True)
    assert catalogue.awaiting() == {"folk song": 2}
    catalogue.edit(
        "project.yaml", "summary: {}", "genre: {vocabularies: [activities], iri: 'https://example.com/other'}"
    )
    catalogue.load()
    index.check()
    assert catalogue.awaiting() == {"folk song": 2, "tune": 1}
    resolve(index, graph, False)
    assert catalogue.awaiting() == {}
    assert index.values("?s kg:keyword ?x") == []


def test_pages_show_a_candidate_that_a_submission_brought(index, graph, catalogue, curator_client):
    catalogue.load()
    resolve(index, graph, True)
    index.submit(DATA)
    run, field = Run.objects.get(), graph.dataset.mapping.fields.first()
    tabs = [f"/runs/{run.pk}/{tab}" for tab in ("", "log/", "notes/")]
    for address in ("/", "/review/", "/runs/", "/sources/", "/api/v1/candidates/", *tabs):
        assert curator_client.get(address).status_code == 200, address
    assert curator_client.get(reverse("mappings:field-values", args=[field.pk])).status_code == 200
    assert (
        curator_client.get(reverse("projects:source", args=[graph.dataset.name])).url
        == graph.get_absolute_url()
    )
