import csv
import io

import pytest
from openpyxl import load_workbook

from curation.models import SavedView
from curation.records import decisions
from curation.table.facets import facet
from curation.table.filters import SOURCE, TYPE, Filter, Scope
from curation.table.rows import Rows
from curation.table.selection import Selection
from ingest.graph.index.upkeep import catch_up
from kgportal.errors import PortalError
from mappings.decisions.choice import Choice
from mappings.decisions.verdicts import Action, Verdict, apply_verdict
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import reject


def select(query="", scope=None):
    catch_up()
    return Selection(Filter.parse(query, scope))


def found(query):
    return " ".join(select(query).ids())


def counts(name, query="", scope=None, **options):
    shown = facet(select(query, scope), name, **options)
    return {each.label: each.count for each in [*shown.options, *filter(None, [shown.missing])]}


def test_filters(library):
    expected = {
        "type=Item&missing=year": "b3",
        "type=Team&type=Course&source=courses&missing=keyword": "team:Map room team:Text lab",
        "has=homepage&missing=price": "c1",
        "is.year=2023&is.year=999": "b1 b2 c3 c4",
        "type=Item&is.year=999&missing=year": "b1 b3",
        "is.year=it's": "",
        "min.year=1000&max.year=2022": "c1 c2",
        "min.price=-2&max.price=9.5": "b1 b3",
        "min.issued=2020-03&max.issued=2020": "b1",
        "min.issued=March+2020&max.issued=31.12.2020": "b1",
        "min.price=-2&max.price=9,5": "b1 b3",
        f"concept={ACT}analysing": "b1 c1 c4",
        f"concept={ACT}analysing&narrower=true": "b1 b2 c1 c2 c4",
        f"concept={ACT}analysing&concept={KEYWORDS}python&q=2021": "c1",
        f"is.activity={ACT}analysing&source=books": "b1 b2 c1",
        f"is.keyword={ACT}analysing": "",
        "incomplete=required": "b3",
        "incomplete=recommended&hidden=false": "c3",
    }
    assert {query: found(query) for query in expected} == expected
    for query, said in {
        "missing=yaer": "Did you mean 'year'",
        "type=Coarse": "Did you mean 'Course'",
        "source=x": "no source",
        "is.activity=x": "no concept",
        "min.year=MMXX": "needs a number",
        "max.issued=01/02/2020": "needs a date",
        "min.name=a": "Only numbers and dates",
        "incomplete=1": "required or recommended",
        "hidden=maybe": "true or false",
        "has=year&" * 101: "up to 100",
    }.items():
        with pytest.raises(PortalError, match=said):
            Filter.parse(query)


def test_facets_count_each_record_once_and_lead_to_as_many(library):
    assert counts(TYPE) == {"Item": 7, "Course": 4, "Book": 3, "Team": 2}
    assert counts(SOURCE, "type=Course") == {"courses": 4, "books": 1}
    # b1 has both the concept and one below it.
    assert counts("activity") == {"Analysing": 5, "Publishing": 1, "Missing": 3}
    assert counts("activity", f"is.activity={ACT}analysing")["Named entity recognition"] == 3
    assert counts("activity", search="ENTITY") == {"Named entity recognition": 3, "Missing": 3}
    assert counts("name", search="eclair") == {"Éclairs": 1, "Missing": 0}
    few = facet(select("is.year=999"), "year", limit=1)
    assert ([each.label for each in few.options], few.more, few.range) == (
        ["999", "2023"],
        2,
        ("999", "2023"),
    )
    for query in ("", "source=books&min.year=1000", f"is.activity={ACT}ner&type=Book"):
        for name in (TYPE, SOURCE, "activity", "keyword", "year"):
            shown = facet(select(query), name)
            for option in filter(None, [*shown.options, shown.missing, shown.present]):
                if not any(each.chosen for each in shown.options):
                    assert select(option.query).count() == option.count, option
    [_, below, _] = facet(select(f"is.activity={ACT}analysing"), "activity").options
    assert (below.nested, found(below.query)) == (True, "b1 b2 c2")


def test_sorting_is_by_value_with_missing_last(library):
    def ordered(sort, query="source=books"):
        rows = Rows(select(query), sort=sort)
        assert [row.id for row in rows] == [rows[n : n + 1][0].id for n in range(rows.count())]
        return " ".join(row.id for row in rows)

    assert (ordered(""), ordered("-name")) == ("b3 b2 c1 b1", "b1 c1 b2 b3")
    assert (ordered("year"), ordered("-year")) == ("b1 c1 b2 b3", "b2 c1 b1 b3")
    assert (ordered("price"), ordered("-issued")) == ("b1 b3 b2 c1", "b2 b1 b3 c1")
    assert (ordered("activity"), ordered("-activity")) == ("c1 b1 b2 b3", "b3 b2 b1 c1")
    assert ordered("summary") == ordered("")
    assert ordered("", "q=map") == "team:Map room c3"


def test_it_follows_decisions_and_a_scope_withholds(library, curator):
    public = Scope(frozenset({"name", "keyword"}), public=True)
    assert counts("keyword", scope=public) == {"Missing": 9}
    apply_verdict(curator, Choice([KEYWORDS + "python"]), Verdict(Action.APPROVE))
    assert counts("keyword", scope=public) == {"python": 2, "Missing": 7}
    assert counts("keyword")["presenting"] == 3
    reject(curator, [KEYWORDS + "presenting"])
    assert "presenting" not in counts("keyword")
    decisions.correct(None, "c3", "activity", ["publishing"])
    decisions.hide(None, "c4")
    assert (found(f"is.activity={ACT}publishing"), found("hidden=1")) == ("b3 c3", "c4")
    assert counts("keyword", scope=public)["python"] == 1
    decisions.hide(None, "b3")
    assert counts("name", "is.name=apples", public, limit=1) == counts("name", "is.name=no", public, limit=1)
    assert select("q=999", public).ids() == select(f"concept={ACT}publishing", public).ids() == []
    for query in ("hidden=1", "missing=year", "source=books", f"concept={KEYWORDS}maps"):
        with pytest.raises(PortalError, match="There is no"):
            Filter.parse(query, public)
    with pytest.raises(PortalError, match="no property"):
        Rows(select("", public), sort="-year")


def test_the_api_takes_the_same_filters(library, viewer_api):
    def get(address):
        return viewer_api.get(f"/api/v1/records/{address}").json()

    assert get("?missing=year&type=Item")["results"] == [
        {"id": "b3", "name": "apples", "type": "Book", "sources": ["books"]}
    ]
    listed = get(f"?concept={ACT}analysing&narrower=true&sort=-year&column=activity&page_size=1")
    assert (listed["count"], listed["results"][0]["values"]) == (5, {"activity": [ACT + "ner"]})
    assert get("facet/?of=year&type=Item&limit=1") == {
        "options": [{"value": "2023", "label": "2023", "count": 3}],
        "more": 3,
        "missing": 1,
    }
    assert viewer_api.get("/api/v1/records/?missing=nothing").status_code == 400


def test_downloads_hold_the_view_and_text_stays_text(library, viewer_client, monkeypatch):
    def download(ending):
        return viewer_client.get(
            f"/records/records.{ending}?type=Book&sort=price&column=price&column=activity"
        )

    monkeypatch.setattr("curation.table.rows.BATCH", 2)
    lines = list(csv.reader(io.StringIO(download("csv").getvalue().decode("utf-8-sig"))))
    assert lines == [
        ["id", "name", "price", "activity"],
        ["b1", "'=Zebra crossings", "-1.5", "Analysing | Named entity recognition"],
        ["b3", "apples", "9.25", "Publishing"],
        ["b2", "Éclairs", "10", "Named entity recognition"],
    ]
    response = download("xlsx")
    assert response.streaming
    sheet = load_workbook(io.BytesIO(response.getvalue())).active
    assert [list(map(str, row)) for row in sheet.values] == lines
    assert [(cell.data_type, cell.number_format) for cell in sheet[2][1:3]] == [("s", "@"), ("n", "General")]
    monkeypatch.setattr("curation.table.downloads.XLSX_ROWS", 3)
    assert "holds up to 2 records, and these are 3" in download("xlsx").text


def test_numbers_that_no_float_holds_keep_their_order_and_their_digits(library, viewer_client):
    for id, price in {"b1": "2e-1200", "b2": "1e-400", "b3": "0"}.items():
        decisions.correct(None, id, "price", [price])
    assert found("min.price=1e-1300&max.price=1e-500") == "b1"
    content = viewer_client.get("/records/records.xlsx?has=price&sort=price&column=price").getvalue()
    assert [row[2] for row in load_workbook(io.BytesIO(content)).active.values][1:] == [
        0,
        "2e-1200",
        "1e-400",
    ]


def test_a_saved_view_is_shared_and_only_its_author_or_an_admin_changes_it(
    library, curator_client, admin_client, viewer_client
):
    def save(client, name, query="missing=year&type=Item&sort=-name"):
        return client.post("/records/views/", {"name": name, "query": query})

    address = save(admin_client, "Undated").url
    assert [row.id for row in viewer_client.get(address).context["page"]] == ["b3"]
    assert "Undated" in viewer_client.get("/records/").text
    assert "A colleague has saved" in save(curator_client, "Undated", "").text
    assert "no property" in save(curator_client, "Other", "column=nothing").text
    assert "needs a name" in save(curator_client, " ").text
    deleting = f"/records/views/{SavedView.objects.get().pk}/delete/"
    assert curator_client.post(deleting).status_code == 403
    assert SavedView.objects.get().get_absolute_url() == address
    admin_client.post(deleting)
    assert not SavedView.objects.exists()


def test_an_empty_portal_has_nothing_to_count(viewer_client):
    assert "No records yet" in viewer_client.get("/records/?q=maps&missing=keyword&sort=-keyword").text
    assert viewer_client.get("/api/v1/records/?q=maps").json()["count"] == 0
    assert viewer_client.get("/records/records.csv").getvalue().count(b"\n") == 1
    assert "Nothing is asked" in viewer_client.get("/quality/").text


def test_a_mistyped_range_keeps_the_rest_of_the_view(library, viewer_client):
    page = viewer_client.get("/records/?source=books&min.issued=01/02/2020&sort=year", follow=True)
    assert page.redirect_chain == [("/records/?source=books&sort=year", 302)]
    assert "The range of issued needs a date" in page.text
