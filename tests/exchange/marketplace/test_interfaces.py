"""Pages, the portal's API and the command."""

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from exchange.models.marketplace import Transfer
from kgportal.errors import PortalError
from kgportal.jobs.tasks import run_job


def work():
    run_job("exchange.transfer", Transfer.objects.get(status="queued").pk)


def test_the_api_pushes_after_a_dry_run(ingested, market, target, viewer_api, curator_api, admin_api):
    order, path = {"source": "courses", "category": "dataset"}, "/api/v1/marketplaces/open/"
    assert viewer_api.post(path + "dry-runs/", order).status_code == 403
    assert curator_api.post(path + "imports/", {}).status_code == 403
    assert curator_api.patch(path, {"url": "https://market.example"}).status_code == 403
    assert "Did you mean 'courses'" in curator_api.post(path + "dry-runs/", order | {"source": "course"}).text
    dry = f"/api/v1/transfers/{curator_api.post(path + 'dry-runs/', order).json()['id']}/"
    assert curator_api.post(dry + "push/").status_code == 409
    work()
    assert viewer_api.get(dry + "lines/").json()["count"] == 7
    assert curator_api.post(dry + "push/").status_code == 202
    work()
    assert len(market.items) == 4
    assert admin_api.post("/api/v1/marketplaces/", {"name": "twin", "url": market.url}).status_code == 409
    assert admin_api.delete(path).status_code == 204


def test_the_command_sends_only_when_told_to(ingested, market, target, capsys):
    call_command("marketplace", "push", "open", "courses", "--category", "dataset")
    assert ("New items: 4." in capsys.readouterr().out, market.writes) == (True, [])
    call_command("marketplace", "push", "open", "courses", "--category", "dataset", "--send")
    assert len(market.items) == 4
    with pytest.raises(PortalError, match="has no vocabulary 'none'"):
        call_command("marketplace", "import", "open", "none")


def test_pages_check_roles(ingested, target, viewer_client, curator_client):
    assert "dry-run" not in viewer_client.get("/marketplaces/open/").text
    assert viewer_client.post("/marketplaces/open/dry-run/").status_code == 403
    assert {
        curator_client.post(f"/marketplaces/open/{each}/").status_code
        for each in ("edit", "delete", "import")
    } == {403}


def test_a_curator_pushes_from_the_pages(page, axe, ingested, market, target, eager_worker):
    page.goto("/marketplaces/")
    page.get_by_role("link", name="open", exact=True).click()
    axe(page)
    page.get_by_role("button", name="Start a dry run").click()
    expect(page.get_by_text("Nothing was sent.")).to_be_visible()
    axe(page)
    page.get_by_role("button", name="Push to open").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Push")
    assert len(market.items) == 4
