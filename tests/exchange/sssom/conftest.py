import pytest

from mappings.decisions.approvals import approve_as_one
from mappings.decisions.choice import Choice, map_or_reject
from mappings.decisions.splits import split
from mappings.history.table_entries import TableEntry
from mappings.models import Field, Table
from mappings.own_concepts.edits import add_concept
from mappings.tables.edits import edit
from mappings.tables.named_tables import create_table
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject
from vocabularies.models import Vocabulary


@pytest.fixture
def decide_everything(catalogue, curator):
    """Gives a function that takes one decision of each kind, once the catalogue is ingested."""
    catalogue.edit(
        "courses.csv", "c4,", "c5,More,2024,,NA|null|12 languages|c++|maps and globes|Ölbild,,\nc4,"
    )

    def decide():
        keywords = Vocabulary.objects.get(code="sshoc-keyword")
        add_concept(curator, keywords, {"label": "Writing code"}, "en", "writing")
        approve_as_one(
            curator, [f"{KEYWORDS}python", f"{KEYWORDS}c%2B%2B"], label="Code", broader=[f"{KEYWORDS}writing"]
        )
        approve_as_one(curator, [f"{KEYWORDS}%C3%B6lbild"])
        map_to(
            curator, [f"{KEYWORDS}topic+model"], [f"{ACT}analysing", f"{ACT}ner"], 'a "tab"\there\r\n# too'
        )
        reject(curator, [f"{KEYWORDS}na", f"{KEYWORDS}null"])
        split(curator, Choice([f"{KEYWORDS}maps+and+globes"]), ["maps", "globes"])
        field = Field.objects.get(name="course.activity")
        map_or_reject(curator, Choice([f"{KEYWORDS}presenting"]), [f"{ACT}publishing"], field=field)
        map_or_reject(curator, Choice(values=[("activity", "Mapping")]), [f"{ACT}cartography"])
        patterns = [
            TableEntry.of(r"\d+ lang.*", "pattern", []),
            TableEntry.of(r"\d+ .*", "pattern", [f"{ACT}ner"]),
        ]
        edit(curator, Table.objects.get(name="@keyword"), patterns)
        gone = [TableEntry.of("studying", "key", []), TableEntry.of("misc", "key", [])]
        edit(curator, Table.objects.get(name="activities"), remove=gone)
        create_table(curator, "spellings")
        edit(
            curator,
            Table.objects.get(name="spellings"),
            [TableEntry.of("n.a.", "exact", [], replacement="N/A")],
        )

    return decide
