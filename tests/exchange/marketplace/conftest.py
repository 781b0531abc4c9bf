import pytest

from exchange.marketplace.client import targets
from tests.exchange.marketplace.standin import PASSWORD, StandIn


@pytest.fixture
def market(web_server):
    return StandIn(web_server)


@pytest.fixture
def target(db, market, monkeypatch):
    monkeypatch.setenv("MARKET_PASSWORD", PASSWORD)
    return targets.add_target(None, "open", market.url, "importer", "MARKET_PASSWORD")


@pytest.fixture
def courses(catalogue):
    catalogue.edit("sources/courses.yaml", "year: year", "year: year\n      summary: title")
    catalogue.load()
    catalogue.ingest()
    return catalogue
