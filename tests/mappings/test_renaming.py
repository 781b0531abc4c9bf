"""Decisions that are limited to one field follow it through changes of its mapping."""

import pytest
from django.db import transaction

from ingest.definitions.storage import definition_of
from ingest.models import Source
from ingest.runs import deletion, execution, publication, replays
from kgportal.errors import PortalError
from mappings.history import proposals
from mappings.history.log import undo
from mappings.models import Field
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from projects.sources import edits
from projects.sources.wording import as_yaml
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import reject
from tests.projects.wizard.support import Wizard

YAML = "sources/courses.yaml"
API = "/api/v1/sources/courses/"
TOPICS = '{column: topics, split: "|"}'
TEAMS = '{column: teams, split: "|"}'


def reject_in(name, key="python", user=None):
    return reject(user, [KEYWORDS + key], field=Field.objects.get(name=name))


def renamed(text):
    return text.replace("  course:", "  lesson:").replace("from: course", "from: lesson")


def rewrite(path, change):
    path.write_text(change(path.read_text()))


def in_a_folder(catalogue, client, api):
    rewrite(catalogue.folder / YAML, renamed)
    catalogue.load()


def in_the_form(catalogue, client, api):
    Wizard(client).edit("courses").submit({"n0-entry": "lesson"}, go="try").submit()


def in_yaml(catalogue, client, api):
    text = renamed(as_yaml(definition_of(Source.objects.get())))
    Wizard(client).edit("courses").step("yaml").submit(yaml=text, go="try").submit()


def by_api(catalogue, client, api):
    mapping = api.get(API).json()["mapping"]
    mapping["nodes"]["lesson"] = mapping["nodes"].pop("course")
    mapping["edges"] = [edge | {"from": "lesson"} for edge in mapping["edges"]]
    assert api.patch(API, {"mapping": mapping}, "json").status_code == 200


@pytest.mark.parametrize("rename", [in_a_folder, in_the_form, in_yaml, by_api])
def test_a_decision_follows_a_renamed_entry(ingested, curator_client, curator_api, rename):
    decision = reject_in("course.keyword")
    decided = ingested.graph()
    rename(ingested, curator_client, curator_api)
    assert "lesson" in definition_of(Source.objects.get())["nodes"]
    assert ingested.graph() == decided
    ingested.ingest()
    assert ingested.graph() == decided
    undo(None, decision)
    assert ingested.awaiting()["python"] == 2


def test_it_follows_a_restored_version_a_rollback_and_a_replay(catalogue):
    catalogue.load()
    first = catalogue.ingest()
    in_a_folder(catalogue, None, None)
    second = catalogue.ingest()
    reject_in("lesson.keyword")
    decided = catalogue.graph()
    publication.roll_back(None, second)
    assert catalogue.graph() == decided

    catalogue.ingest()
    again = replays.enqueue_replay(None, first, original_mapping=True)
    execution.execute(again.pk, shared=False)
    again.refresh_from_db()
    assert (again.status, catalogue.graph()) == ("succeeded", decided)

    edits.restore(None, Source.objects.get(), first.version)
    catalogue.ingest()
    assert catalogue.graph() == decided


def test_a_waiting_proposal_follows_too(ingested, curator, admin):
    proposals.require_approval(admin, True)
    proposal = reject_in("course.keyword", user=curator)
    in_a_folder(ingested, None, None)
    ingested.ingest()
    proposals.approve(admin, proposal)
    assert "python" not in ingested.awaiting()


@pytest.mark.parametrize("values", [f"[{TEAMS}, {TOPICS}]", TOPICS])
def test_values_of_one_property_keep_their_decisions_in_any_order(catalogue, values):
    catalogue.edit(YAML, TOPICS, f"[{TOPICS}, {TEAMS}]")
    catalogue.edit("courses.csv", "python,,c1", "python,python,c1")
    catalogue.load()
    catalogue.ingest()
    reject_in("course.keyword#2")
    reject_in("course.keyword", "maps")
    decided = catalogue.awaiting()

    catalogue.edit(YAML, f"[{TOPICS}, {TEAMS}]", values)
    catalogue.load()
    catalogue.ingest()
    assert (catalogue.awaiting()["python"], "maps" in catalogue.awaiting()) == (2, False)
    catalogue.edit(YAML, f"keyword: {values}", f"keyword: [{TOPICS}, {TEAMS}]")
    catalogue.load()
    catalogue.ingest()
    assert catalogue.awaiting() == decided


@pytest.mark.parametrize(
    "change",
    [
        lambda text: renamed(text).replace("id: id", "id: title").replace("column: topics", "column: teams"),
        lambda text: text.replace(f"keyword: {TOPICS}", "").replace(
            'activity: {column: activities, split: "|", table: activities}',
            f"activity: [activities, {TOPICS}]",
        ),
    ],
    ids=["all at once", "another property"],
)
def test_an_unclear_change_is_refused_only_while_the_field_has_decisions(ingested, change):
    decision = reject_in("course.keyword")
    rewrite(ingested.folder / YAML, change)
    with pytest.raises(PortalError, match=r"course\.keyword .* unclear whether"):
        ingested.load()
    undo(None, decision)
    ingested.load()


def test_decisions_on_a_dropped_field_are_listed_and_return_with_it(ingested, viewer_client):
    reject_in("course.keyword")
    decided = ingested.graph()
    ingested.edit(YAML, f"keyword: {TOPICS}", "summary: topics")
    ingested.load()
    ingested.ingest()
    assert "Its field is no longer in a mapping" in viewer_client.get("/tables/").text
    rewrite(
        ingested.folder / YAML, lambda text: renamed(text).replace("summary: topics", f"keyword: {TOPICS}")
    )
    ingested.load()
    ingested.ingest()
    assert ingested.graph() == decided
    assert "Its field is no longer in a mapping" not in viewer_client.get("/tables/").text


def test_a_source_that_is_deleted_and_added_again_finds_its_decisions(ingested):
    reject_in("course.keyword")
    deletion.delete_source(None, Source.objects.get())
    ingested.load()
    ingested.ingest()
    assert "python" not in ingested.awaiting()


def test_an_entry_that_is_renamed_in_a_dump_keeps_its_decisions_in_a_new_portal(catalogue, tmp_path):
    with transaction.atomic():
        catalogue.load()
        catalogue.ingest()
        reject_in("course.keyword")
        decided = catalogue.graph()
        dump_project(tmp_path / "dump")
        transaction.set_rollback(True)
    rewrite(tmp_path / "dump" / YAML, renamed)
    warnings = load_project(tmp_path / "dump").warnings
    assert "follow it to lesson.keyword" in warnings["Source courses"][0]
    catalogue.ingest()
    assert catalogue.graph() == decided


def test_a_source_gives_the_figures_of_the_graph_until_a_restored_version_runs(catalogue, viewer_client):
    def figures():
        page, [row] = viewer_client.get("/sources/courses/"), viewer_client.get("/sources/").context["rows"]
        return [page.context[name] for name in ("values", "matched", "candidates")], row["values"]

    full = (catalogue.folder / YAML).read_text()
    catalogue.write(YAML, "fetch: {file: courses.csv}\nnodes: {course: {type: Course, id: id}}")
    catalogue.load()
    catalogue.write(YAML, full)
    catalogue.load()
    catalogue.ingest()
    source = Source.objects.get()
    assert figures() == ([14, 3, 9], 14)
    edits.restore(None, source, source.mapping.versions.get(number=1))
    assert figures() == ([14, 3, 9], 14)
    assert "another version of the mapping" in viewer_client.get("/sources/courses/").text
