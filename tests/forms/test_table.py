from curation.models import LinkCheck, SavedView
from tests.forms.support import submits


@submits("curation/table/dialogs.html", "curation/table/facets.html", "curation/table/records.html")
def test_narrowing_the_table_and_saving_the_view(visit, library, curator, axe):
    tab = visit(curator).open("/records/?type=Item")
    page = tab.page
    page.get_by_label("Find a value of activity").fill("entity")
    page.get_by_role("navigation", name="Filters").get_by_role("link", name="Named entity").click()
    tab.sees("3 records").press("Columns").tick("price").press("Show")
    page.get_by_role("columnheader", name="price").get_by_role("link").click()
    page.get_by_role("navigation", name="Filters").get_by_role("link", name="year").click()
    page.get_by_label("year from").fill("2000")
    tab.press("Apply the range").sees("2 records").sees("Éclairs", "tbody tr")
    axe(page)
    tab.fill(q="finding").press("Search").sees("1 record").sees("price", "thead")
    tab.press("Saved views").fill(name="Recent").press("Save this view").sees("Saved the view")
    tab.open("/records/").press("Saved views")
    page.get_by_role("link", name="Recent").click()
    tab.sees("year from 2000").sees("Finding names", "tbody").press("Saved views").press("Delete Recent")
    tab.sees("Deleted the view")
    assert not SavedView.objects.exists()


@submits("curation/quality/*")
def test_quality_by_source_and_the_check_of_links(visit, library, admin, axe, monkeypatch):
    monkeypatch.setattr("kgportal.jobs.runner.send", lambda job: None)
    tab = visit(admin).open("/").sees("Lack a required value")
    axe(tab.page)
    tab.open("/quality/").sees("2 quality checks fail")
    axe(tab.page)
    tab.fill(source="courses").sees("Every record has what its type requires")
    tab.open("/quality/links/").fill(schedule="@weekly").press("Save").sees("The next check is")
    tab.press("Check now").sees("Waiting for a worker").press("Stop").sees("cancelled")
    assert LinkCheck.objects.get().schedule == "@weekly"
