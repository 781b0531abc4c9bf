"""Pressing Next must give one node for each thing in the input."""

import json

import pytest

from projects.wizard import samples
from tests.ingest.readers.support import zipped

pytestmark = pytest.mark.one_database


@pytest.fixture
def names(wizard, catalogue):
    def through(file, content):
        wizard.start(file, content).submit(go="mapping").submit(go="try")
        assert wizard.context["report"].errors == []
        source = wizard.draft.name
        wizard.submit()
        assert catalogue.ingest(source).rejected == 0
        graph = catalogue.graph()
        return sorted(graph.nodes[id]["name"] for id in graph.records())

    return through


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "Ship,Port\nAda,Hull\nBea,Hull\n", "b.csv": "Ship,Port\nCy,Kiel\nAda,Hull\n"},
        {"a.csv": "id,name\n1,Ada\n2,Bea\n", "b.csv": "id,name\n1,Cy\n2,Ada\n"},
        {f"{n}/index.md": f"---\ntitle: {name}\n---\n" for n, name in enumerate(["Ada", "Bea", "Cy", "Ada"])},
    ],
    ids=["rows", "ids that restart", "files with one name"],
)
def test_an_id_is_unique_over_all_files(names, files):
    assert names("ships.zip", zipped(files)) == ["Ada", "Ada", "Bea", "Cy"]


def test_ids_may_restart_in_files_that_the_preview_does_not_reach(names, monkeypatch):
    monkeypatch.setattr(samples, "MOST_ROWS", 2)
    files = {"a.csv": "id,name\n1,Ada\n2,Bea\n3,Cy\n", "b.csv": "id,name\n1,Di\n"}
    assert names("ships.zip", zipped(files)) == ["Ada", "Bea", "Cy", "Di"]


def test_a_record_that_is_there_twice_keeps_its_id(names):
    rows = "".join(f"s{n},Ship {n}\n" for n in [*range(10), 0])
    assert len(names("ships.csv", f"id,name\n{rows}")) == 10


def test_records_with_a_placeholder_for_an_id_stay_apart(names):
    rows = "".join(f"10.1000/{n},Same\n" for n in range(20))
    assert len(names("papers.csv", f"doi,title\n{rows}unknown,Same\nunknown,Same\n")) == 22


@pytest.mark.parametrize(
    ("file", "content", "others"),
    [
        ("people.csv", "name,ORCID iD\nJo Li,0000-0001\nJo Li,0000-0002\nBo,\n", []),
        (
            "works.csv",
            "title,author,orcid\nA,Jo Li,0000-0001\nA2,Jo Li,0000-0002\nA3,Bo,\n",
            ["A", "A2", "A3"],
        ),
        (
            "works.json",
            json.dumps(
                [
                    {"title": "A", "authors": [{"name": "Jo Li", "orcid": "0000-0001"}, {"name": "Bo"}]},
                    {"title": "A2", "authors": [{"name": "Bo"}, {"name": "Jo Li", "orcid": "0000-0002"}]},
                ]
            ),
            ["A", "A2"],
        ),
    ],
)
def test_an_orcid_tells_namesakes_apart(names, file, content, others):
    assert names(file, content) == [*others, "Bo", "Jo Li", "Jo Li"]


def test_items_that_are_numbered_or_named_within_their_list_stay_apart(names):
    records = [
        {"title": title, "chapters": [{"id": 1, "name": "Intro", "pages": pages}, {"id": 2, "name": last}]}
        for title, pages, last in (("A", 3, "X"), ("B", 5, "Y"))
    ]
    assert names("books.json", json.dumps(records)) == ["A", "B", "Intro", "Intro", "X", "Y"]
