"""`shelf`: the tiny project with a longer queue, whose recommendations are set by hand."""

import re

import pytest

from curation.review.sheet import QueueSheet
from curation.sheet import contents
from curation.sheet.answers import id_of
from curation.sheet.drafts import marks_of
from mappings.models import Recommendation
from tests.fixtures.accounts import client_of
from tests.fixtures.catalogue import ACT
from vocabularies.models import Concept

ADDRESS = "/sheet/queue/"
ADVICE = {
    "presenting": ("map", 0.97, "", "publishing"),
    "2 rooms": ("reject", 0.93, "N rooms"),
    "14 rooms": ("reject", 0.92, "N rooms"),
    "300 rooms": ("reject", 0.85, "N rooms"),
    "Topic Model": ("approve", 0.8, ""),
    "glaze": ("approve", 0.7, "Variants of glaze"),
    "glazes": ("approve", 0.6, "Variants of glaze"),
    "python": ("approve", 0.55, ""),
    "maps, python": ("split", 0.5, ""),
    "Mapping": ("map", 0.45, "", "cartography"),
    "maps": ("approve", 0.4, ""),
    "007": ("reject", 0.3, ""),
    "=1+1": ("reject", 0.2, ""),
}


class Shelf:
    def __init__(self, catalogue, user):
        self.catalogue, self.user, self.client = catalogue, user, client_of(user)

    def recommend(self, value, action, confidence=0.5, family="", *concepts):
        ids = [Concept.objects.get(uri=ACT + code).pk for code in concepts]
        parts = value.split(", ") if action == "split" else []
        found = Recommendation.objects.filter(value=value)
        assert found.update(action=action, confidence=confidence, family=family, concepts=ids, parts=parts)
        contents.forget()

    def rows(self):
        return {row.subject: row for row in QueueSheet().rows()}

    def ids(self, *values):
        rows = self.rows()
        return " ".join(id_of(rows[value]) for value in values)

    def post(self, view, query="", **data):
        return self.client.post(f"{ADDRESS}{view}/?{query}", data, headers={"HX-Request": "true"})

    def mark(self, do, *values, query="", **data):
        answer = self.post("mark", query, do=do, rows=self.ids(*values), **data)
        assert answer.status_code == 200, answer.text
        return answer.text

    def ticked(self):
        marks = marks_of(self.user, QueueSheet().identity)
        return {mark.subject: mark.answer.action for mark in marks.values() if mark.ticked}

    def preview(self):
        return self.client.get(f"{ADDRESS}preview/", headers={"HX-Request": "true"}).text

    def apply(self, preview=None, **data):
        preview = preview or self.preview()
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', preview))
        return self.post("apply", **hidden, **data)

    def keywords(self, record):
        return {name for _, name in self.catalogue.graph().links(record)}


@pytest.fixture
def shelf(catalogue, curator, monkeypatch):
    more = '2 rooms|14 rooms|300 rooms|glaze|007|=1+1,,\nc6,Pots,2024,,"glazes|maps, python",,'
    catalogue.edit("courses.csv", "c4,", f"c5,Houses,2024,,{more}\nc4,")
    catalogue.load()
    catalogue.ingest()
    while QueueSheet().pending():
        pass
    # Or they would be worked out again after each decision.
    monkeypatch.setattr(QueueSheet, "pending", lambda self: "")
    shelf = Shelf(catalogue, curator)
    for value, advice in ADVICE.items():
        shelf.recommend(value, *advice)
    return shelf
