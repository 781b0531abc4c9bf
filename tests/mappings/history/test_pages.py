import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kgportal.errors import ConflictError
from mappings.decisions.candidates import approve
from mappings.history.log import undo
from mappings.history.table_entries import TableEntry
from mappings.models import Table
from mappings.tables.edits import edit
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject


def test_the_list_filters_in_a_fixed_number_of_queries(ingested, curator, admin, viewer_client):
    def listed(query=""):
        return [row[0] for row in viewer_client.get(f"/history/?{query}").context["rows"]]

    mapped = map_to(curator, [KEYWORDS + "presenting"], [ACT + "publishing"], "the same thing")
    with CaptureQueriesContext(connection) as few:
        listed()
    rejected = reject(admin, [KEYWORDS + "maps"])
    undone = undo(curator, rejected)
    with CaptureQueriesContext(connection) as more:
        assert listed() == [undone, rejected, mapped]
    assert len(more) == len(few)
    assert listed("author=admin") == listed("state=undone") == [rejected]
    assert listed("q=same") == listed("state=standing&since=2001-01-01") == [mapped]
    assert listed("until=2001-01-01") == listed("since=never") == listed("author=nobody") == []


def test_an_entry_shows_before_after_and_what_depends_on_it(ingested, curator, curator_client):
    approved = approve(curator, [KEYWORDS + "python"])
    mapped = map_to(curator, [KEYWORDS + "maps"], [KEYWORDS + "python"], "a <reason>")
    text = curator_client.get(mapped.get_absolute_url()).text
    assert "No rule" in text
    assert "a &lt;reason&gt;" in text
    assert "maps values to “python”" in curator_client.get(approved.get_absolute_url()).text
    undone = curator_client.post(f"/history/{approved.pk}/undo/", headers={"HX-Request": "true"})
    assert "which is a candidate again" in undone.text
    again = edit(curator, Table.objects.get(name="@keyword"), [TableEntry.of("maps", "key", [])])
    assert "Undo it and 1 later" in curator_client.get(mapped.get_absolute_url()).text
    with pytest.raises(ConflictError, match=f"Decision {again.pk} .* Undo that one first"):
        undo(curator, mapped)
    curator_client.post("/history/undo/", {"decision": [mapped.pk, again.pk]})
    assert {"python", "maps"} <= ingested.awaiting().keys()
