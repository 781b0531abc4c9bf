from pathlib import Path

from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from exchange.named_graphs import graphs
from tests.exchange.support import EX, GRAPH, PREFIXES


def test_every_example_has_results(index, ingested, graph, viewer_client):
    index.submit(":a :b :c .")
    examples = viewer_client.get("/query/").context["examples"]
    assert {"List: Course", "Most used: activity", "Edges: taught_by"} < {each.title for each in examples}
    for example in examples:
        assert viewer_client.post("/query/", {"query": example.query}).context["rows"], example.query


def test_results_stay_text(index, viewer_client):
    index.work()
    query = 'SELECT * { VALUES ?x { "=1+1" "<b>" <javascript:alert(1)> UNDEF } }'
    page = viewer_client.post("/query/", {"query": query}).text
    assert "<b>" not in page
    assert 'href="javascript' not in page
    assert b"'=1+1" in viewer_client.post("/query/download/", {"query": query, "format": "csv"}).getvalue()


def test_viewers_change_nothing(index, graph, viewer_client, viewer_api):
    submission = index.submit(":a :b :c .")
    for address in ("new", graph.pk, f"{graph.pk}/settings", f"submissions/{submission}/withdraw"):
        assert viewer_client.post(f"/graphs/{address}/").status_code == 403
    assert viewer_api.post(f"/api/v1/submissions/{submission}/withdraw/").status_code == 403
    assert viewer_client.get(f"/graphs/{graph.pk}/download/?as_of={submission}").status_code == 200


def test_lists_take_a_fixed_number_of_queries(index, graph, curator_client):
    def counts():
        index.withdraw(index.submit(":a :b :c ."))
        with CaptureQueriesContext(connection) as queries:
            for address in ("/graphs/", graph.get_absolute_url(), "/api/v1/submissions/", "/api/v1/graphs/"):
                assert curator_client.get(address).status_code == 200
        return len(queries)

    first = counts()
    graphs.register(f"{EX}other")
    assert counts() == first


def test_a_curator_registers_submits_queries_and_withdraws(page, axe, index, console_errors):
    def submit(turtle):
        file = {"name": "people.ttl", "mimeType": "text/plain", "buffer": (PREFIXES + turtle).encode()}
        page.get_by_label("Files").set_input_files(file)
        page.get_by_role("button", name="Submit").click()

    page.goto("/graphs/")
    page.get_by_role("link", name="Register a graph").click()
    page.get_by_label("IRI").fill(GRAPH)
    axe(page)
    page.get_by_role("button", name="Register").click()
    submit("\n:ann :name .")
    expect(page.get_by_role("alert")).to_contain_text("people.ttl, line 2")
    submit(':ann :name "Ann" .')
    expect(page.locator("#submissions .badge")).to_have_text("queued")
    index.work()
    expect(page.locator("#submissions .badge")).to_have_text("loaded")
    axe(page)

    page.get_by_role("link", name="Query").click()
    page.get_by_label("Query").press("Control+Enter")
    expect(page.get_by_role("cell", name="Ann", exact=True)).to_be_visible()
    axe(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert f"{EX}ann,{EX}name,Ann" in Path(download.value.path()).read_text()
    page.get_by_role("link", name="Who submitted what").click()
    expect(page.get_by_role("cell", name="people.ttl")).to_be_visible()

    page.goto("/graphs/")
    page.get_by_role("link", name=GRAPH).click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#submissions .badge")).to_have_text("withdrawing")
    index.work()
    assert index.values("?s :name ?x") == []
