"""Loading a folder that has lost some of its parts."""

from io import StringIO

import pytest
from django.core.management import call_command

from ingest.definitions.storage import definition_of
from ingest.models import Source
from kgportal.errors import PortalError
from mappings.models import Table
from projects.sources import edits
from vocabularies.models import Vocabulary


def load(catalogue, *options):
    call_command("load", catalogue.folder, *options, stdout=(said := StringIO()))
    return said.getvalue()


def test_lost_parts_are_named_and_prune_removes_them(ingested):
    for name in ("sources/courses.yaml", "tables/activities.csv"):
        (ingested.folder / name).unlink()
    ingested.edit("project.yaml", "activities: {file: activities.ttl}", "spare: {}")
    ingested.edit("project.yaml", "{vocabularies: [activities]}", "{vocabularies: [spare]}")
    parts = ("source courses", "table activities", "vocabulary activities")

    said = load(ingested)
    assert all(f"Kept the {part}, which is no longer in the folder. --prune" in said for part in parts)
    assert ingested.graph().records()

    said = load(ingested, "--prune")
    assert all(f"Removed the {part}." in said for part in parts), said
    assert not ingested.graph().records()
    assert not Table.objects.filter(name="activities").exists()
    assert not Vocabulary.objects.filter(code="activities").exists()
    assert "Kept" not in load(ingested)


def test_prune_spares_what_was_made_or_edited_in_the_portal(ingested, curator):
    source = Source.objects.get()
    edits.create(curator, "own", definition_of(source), checked=True)
    edits.change(curator, source, {"title": "Our courses"})
    (ingested.folder / "sources/courses.yaml").unlink()
    assert "It was edited in the portal" in load(ingested, "--prune")
    assert Source.objects.count() == 2
    load(ingested, "--prune", "--force")
    assert Source.objects.get().name == "own"


def test_prune_spares_a_table_that_is_in_use(ingested):
    (ingested.folder / "tables/activities.csv").unlink()
    assert "The table activities is used by courses" in load(ingested, "--prune")
    assert Table.objects.get(name="activities").rules.count() == 2


def test_a_load_that_fails_prunes_nothing(ingested):
    before = ingested.graph()
    (ingested.folder / "sources/courses.yaml").rename(ingested.folder / "sources/renamed.yaml")
    ingested.edit("sources/renamed.yaml", "type: Team", "type: Taem")
    with pytest.raises(PortalError, match="Taem"):
        load(ingested, "--prune")
    assert ingested.graph() == before
