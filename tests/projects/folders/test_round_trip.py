import pytest

from exchange.named_graphs import graphs
from ingest.models import Source
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project
from mappings.decisions.candidates import approve
from mappings.history.log import undo
from mappings.history.table_entries import TableEntry
from mappings.models import Decision, NodeType, Table
from mappings.tables.edits import edit
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from tests.fixtures.catalogue import ACT, KEYWORDS, Exported
from tests.fixtures.decisions import map_to, reject
from vocabularies.models import Vocabulary


def edit_table(user):
    edit(
        user, Table.objects.get(name="activities"), [TableEntry.of("presenting", "key", [f"{ACT}publishing"])]
    )


def test_a_dump_gives_another_portal_the_same_graph_and_history(ingested, curator, portal, tmp_path):
    approve(curator, [f"{KEYWORDS}python"], "=a language")
    map_to(curator, [f"{KEYWORDS}maps"], [f"{ACT}cartography"], "close enough")
    undo(curator, reject(curator, [f"{KEYWORDS}topic+model"]))
    edit_table(curator)
    assert dump_project(tmp_path / "dump") == []
    (ingested.folder / "courses.csv").unlink()

    portal.run("load", tmp_path / "dump")
    portal.run("ingest")
    portal.run("export", "csv", tmp_path / "out")
    theirs, ours = Exported.read(tmp_path / "out"), ingested.graph()
    assert (theirs.nodes, theirs.edges) == (ours.nodes, ours.edges)
    portal.run("dump", tmp_path / "again")
    for name in ("decisions.csv", "tables/activities.csv", "project.yaml", "sources/courses.yaml"):
        assert (tmp_path / "again" / name).read_text() == (tmp_path / "dump" / name).read_text()


def test_loading_its_own_dump_changes_nothing(ingested, curator, tmp_path):
    approve(curator, [f"{KEYWORDS}python"])
    edit_table(curator)
    before = ingested.graph(), Decision.objects.count()
    dump_project(tmp_path / "dump")
    load_project(tmp_path / "dump")
    ingested.ingest()
    assert (ingested.graph(), Decision.objects.count()) == before


def test_dump_refuses_a_folder_in_use(ingested):
    with pytest.raises(PortalError, match="--force"):
        dump_project(ingested.folder)


def test_loading_again_updates_and_deletes_nothing(ingested):
    (ingested.folder / "sources" / "courses.yaml").unlink()
    ingested.edit("project.yaml", "{code: TEAM}", "{code: T}")
    assert ingested.load().parts.updated == ["type Team"]
    assert Source.objects.get().published
    assert ingested.graph().nodes["team:Map room"]["label"] == "T"


def test_an_edit_made_in_the_portal_is_overwritten_only_by_force(ingested, curator):
    edit_table(curator)
    assert ingested.load().parts.kept == ["table activities"]
    ingested.edit("tables/activities.csv", "a wider word", "wider")
    with pytest.raises(ConflictError, match="table activities"):
        ingested.load()
    assert "presenting" not in ingested.awaiting()
    ingested.load(force=True)
    assert "presenting" in ingested.awaiting()


def test_another_project_is_refused(ingested):
    ingested.edit("project.yaml", "Test catalogue", "Another")
    with pytest.raises(ConflictError, match="Test catalogue"):
        ingested.load()


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("project.yaml", "types:", "typs:", r"project\.yaml, line 5.*types"),
        ("project.yaml", "is_a: Item", "is_a: Itme", r"project\.yaml, line 7.*Item"),
        ("project.yaml", "file: activities.ttl", "file: gone.ttl", r"project\.yaml, line 4.*gone\.ttl"),
        ("activities.ttl", '"Publishing"@en .', '"Publishing@en .', r"activities\.ttl, line \d"),
        ("sources/courses.yaml", "type: Team", "type: Taem", r"courses\.yaml, line 13.*Team"),
        ("sources/courses.yaml", "year: year", "yaer: year", r"courses\.yaml, line 9.*year"),
        (
            "sources/courses.yaml",
            "table: activities",
            "table: activites",
            r"courses\.yaml, line 10.*activities",
        ),
        ("sources/courses.yaml", "id: id", "id: [id", r"courses\.yaml, line \d"),
        (
            "tables/activities.csv",
            "studying,analysing",
            "studying,analyzing",
            r"activities\.csv, row 2.*analysing",
        ),
    ],
)
def test_a_broken_project_names_file_place_and_cause_and_loads_nothing(catalogue, file, old, new, said):
    catalogue.edit(file, old, new)
    with pytest.raises(PortalError, match=said):
        catalogue.load()
    assert (Project.get().name, NodeType.objects.count(), Source.objects.count()) == ("", 0, 0)
    assert Vocabulary.objects.count() == 1


def test_a_dump_says_that_it_leaves_out_named_graphs(db, tmp_path):
    graphs.register("https://example.org/people")
    [warning] = dump_project(tmp_path / "dumped")
    assert "https://example.org/people is left out" in warning
