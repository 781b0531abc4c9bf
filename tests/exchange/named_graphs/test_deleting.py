"""Deleting a named graph."""

from io import BytesIO

import pytest
from playwright.sync_api import expect

from exchange.models.rdf import NamedGraph
from exchange.named_graphs import graphs
from exchange.named_graphs.uploads import Upload
from ingest.models import Run
from ingest.store.reading import Store
from kgportal.errors import ConflictError
from mappings.models import Decision
from tests.exchange.support import GRAPH, PREFIXES
from vocabularies.models import Concept

OTHER = "https://example.com/other"


def delete(api, graph):
    return api.delete(f"/api/v1/graphs/{graph.pk}/")


def test_its_triples_go_and_those_of_other_graphs_stay(index, graph, curator_api, viewer_api):
    graphs.register(OTHER)
    index.submit(':ann :name "Ann" .', OTHER)
    index.submit(':ann :name "Ann" . :bo :name "Bo" . [] :name "Nobody" .')
    index.withdraw(index.submit(':cy :name "Cy" .'))

    assert [delete(api, graph).status_code for api in (viewer_api, curator_api, curator_api)] == [
        403,
        204,
        404,
    ]
    index.check()
    assert index.values("?s :name ?x") == index.values("GRAPH ?g { ?s :name ?x }") == ["Ann"]
    assert Run.objects.count() == 1
    assert (Decision.objects.get().summary, Decision.objects.get().author) == (
        f"Delete the named graph {GRAPH}",
        "curator",
    )


@pytest.mark.parametrize("change", ["submit", "configure", "set_shapes", "withdraw", "delete"])
def test_a_change_that_began_before_the_deletion_is_refused(index, graph, curator, change):
    index.submit(':ann :name "Ann" .')
    file = Upload("bo.ttl", BytesIO(f'{PREFIXES} :bo :name "Bo" .'.encode()))
    arguments = {
        "submit": (curator, graph, [file]),
        "configure": (curator, graph),
        "set_shapes": (graph, None),
        "withdraw": (curator, graph.submissions.get()),
        "delete": (curator, graph),
    }
    graphs.delete(curator, NamedGraph.objects.get())

    with pytest.raises(ConflictError, match="Someone has deleted"):
        getattr(graphs, change)(*arguments[change])
    assert not Run.objects.exists()


def test_its_values_no_longer_count_or_await_review(index, ingested, curator_api):
    graph, keyword = (
        graphs.register(GRAPH, resolves_literals=True),
        "<https://example.org/test/schema/keyword>",
    )
    index.work()
    before = index.everything(), ingested.awaiting(), Store.live().row_ids()
    index.submit(f':a {keyword} "python", "only here" .')
    index.withdraw(index.submit(f':b {keyword} "python" .'))
    assert Concept.objects.awaiting().filter(label="only here").exists()

    delete(curator_api, graph)
    index.work()
    assert (index.everything(), ingested.awaiting(), Store.live().row_ids()) == before


def test_its_iri_starts_afresh_though_the_index_had_not_caught_up(index, graph, curator_api):
    index.submit(':ann :name "Ann" .')
    delete(curator_api, graph)
    graphs.register(GRAPH)
    index.submit(':bo :name "Bo" .')
    assert index.values("?s :name ?x") == ["Bo"]
    index.check()


def test_it_waits_for_its_runs(index, graph, curator_api):
    index.post(PREFIXES + ':ann :name "Ann" .')
    refused = delete(curator_api, graph)
    assert (refused.status_code, "is queued" in refused.text) == (409, True)


@pytest.mark.parametrize("typed", ["", OTHER])
def test_the_page_asks_for_its_iri(graph, curator_client, typed):
    assert (
        "Nothing was deleted"
        in curator_client.post(f"/graphs/{graph.pk}/delete/", {"iri": typed}, follow=True).text
    )
    assert NamedGraph.objects.count() == 1


def test_a_curator_deletes_it_on_its_settings_page(page, axe, graph):
    page.goto(graph.get_absolute_url())
    page.get_by_role("main").get_by_role("link", name="Settings").click()
    axe(page)
    page.get_by_label("to confirm").fill(GRAPH)
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text(f"{GRAPH} is deleted.")).to_be_visible()
    assert not NamedGraph.objects.exists()
