from exchange.models.exports import Export
from exchange.models.marketplace import Target, Transfer
from exchange.models.rdf import NamedGraph
from projects.models.pipeline import PipelineRun
from tests.exchange.conftest import index, oxigraph_url  # noqa: F401
from tests.exchange.marketplace.standin import PASSWORD, StandIn
from tests.forms.support import submits


@submits("exchange/exports/*", "projects/pipeline/*")
def test_exports_and_the_pipeline(visit, work, ingested, curator):
    tab = visit(curator).open("/exports/").tick("Turtle").press("Export").sees("on its way")
    work()
    assert (Export.objects.get().format, Export.objects.get().status) == ("turtle", "succeeded")
    tab.open("/exports/").press("Delete export").sees("No export yet")

    tab.open("/pipeline/").press("Run all steps").press("Cancel").sees("cancelled", "h1")
    tab.open("/pipeline/?step=gold.csv").press("Run this step")
    work()
    assert [run.status for run in PipelineRun.objects.all()] == ["succeeded", "cancelled"]
    assert Export.objects.get().format == "csv"


@submits("exchange/named_graphs/*", "exchange/sparql/*")
def test_named_graphs_and_queries(visit, index, admin):  # noqa: F811
    tab = visit(admin).open("/graphs/new/").fill(iri="https://example.org/people").press("Register")
    page = tab.page.url
    tab.fill(files=("people.ttl", '<urn:x:ann> <urn:x:name> "Ann" .')).press("Submit").sees("people.ttl")
    index.work()
    assert '"Ann"' in tab.open(page).download("Download")
    tab.open("/query/").fill(query="SELECT ?n { GRAPH ?g { ?s <urn:x:name> ?n } }").press("Run")
    assert tab.sees("Ann", "#results").download("CSV").split() == ["n", "Ann"]
    tab.open(page).press("Withdraw")
    index.work()
    assert index.values("GRAPH ?g { ?s <urn:x:name> ?x }") == []
    tab.open(f"{page}settings/").fill(iri="https://example.org/people").press("Delete for good")
    index.work()
    assert not NamedGraph.objects.exists()


@submits("exchange/marketplace/*")
def test_a_marketplace(visit, work, ingested, admin, web_server, settings, monkeypatch):
    market = StandIn(web_server)
    monkeypatch.setenv("MARKET_PASSWORD", PASSWORD)
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    settings.KGPORTAL_SOURCE_VARIABLES = {"MARKET_PASSWORD": ["*"]}
    tab = visit(admin).open("/marketplaces/-/new/")
    tab.fill(name="open", url=market.url, username="importer", password_env="MARKET_PASSWORD").press("Save")
    tab.press("Import").press("Cancel").sees("cancelled")
    assert (Transfer.objects.get().action, Transfer.objects.get().status) == ("import", "cancelled")
    tab.open("/marketplaces/open/").press("Start a dry run")
    work()
    tab.sees("Nothing was sent.").press("Push to open")
    work()
    assert len(market.items) == 4
    tab.open("/marketplaces/open/edit/").press("Remove")
    assert not Target.objects.exists()
