"""Paths into JSON, XML and RDF, through runs, validation and the wizard."""

import psutil

from ingest.models import Run, Source
from ingest.runs import queue
from ingest.runs.execution import run_here
from kgportal.formats import xpaths
from kgportal.jobs import cancellation
from projects.validation.project import validate_project
from tests.fixtures.styled_workbooks import xlsx
from tests.projects.wizard.support import Wizard

SHELF = "<all>" + "".join(f"<r><id>{n}</id><k>k{n}</k></r>" for n in range(300)) + "</all>"
PREFIX = "@prefix : <https://example.org/> ."


def add_source(catalogue, name, file, entry, read="{}"):
    text = f"fetch: {{file: {file}}}\nread: {read}\nnodes:\n  item: {{type: Item, {entry}}}\n"
    catalogue.write(f"sources/{name}.yaml", text)


def add_shelf(catalogue, column):
    catalogue.write("shelf.xml", SHELF)
    add_source(catalogue, "shelf", "shelf.xml", f"id: id, name: '{column}'", "{records: //r}")
    catalogue.load()


def names(catalogue):
    graph = catalogue.graph()
    return {id: graph.nodes[id].get("name") for id in graph.records()}


def test_a_limit_names_the_column_in_runs_validation_and_the_wizard(catalogue, curator_client, monkeypatch):
    monkeypatch.setattr(xpaths, "MOST_VALUES", 100)
    add_shelf(catalogue, "//k")
    refusal = "'//k' was stopped. It gives over 100 values"
    assert refusal in catalogue.ingest("shelf", "failed").error
    assert refusal in str(validate_project(["shelf"]).errors[0])
    wizard = Wizard(curator_client).edit("shelf")
    for step in ("mapping", "yaml", "try"):
        assert refusal in wizard.step(step).text


def test_cancelling_a_run_ends_the_process_of_its_xpath(catalogue, monkeypatch):
    add_shelf(catalogue, "count(//r[//r[//r[//r[k = //r/id]]]])")
    before, working = set(psutil.Process().children()), []

    def cancel_while_waiting():
        if not working and (started := set(psutil.Process().children()) - before):
            working.extend(started)
            queue.cancel(None, Run.objects.get())
        cancellation.stop_if_cancelled()

    monkeypatch.setattr("kgportal.jobs.ahead.stop_if_cancelled", cancel_while_waiting)
    monkeypatch.setattr(cancellation, "SECONDS_BETWEEN_CHECKS", 0)
    monkeypatch.setattr(xpaths, "SECONDS", 3600)
    assert run_here(Source.objects.get(name="shelf")).status == "cancelled"
    assert [process.is_running() for process in working] == [False]


def test_a_run_follows_a_change_behind_a_link(catalogue):
    catalogue.write("a.ttl", f'{PREFIX} :w a :Work ; :by :ann, :bo . :ann :name "Ann" . :bo :name "Bo" .')
    add_source(catalogue, "a", "a.ttl", "for_each: {column: by, as: p}, id: p.local_name, name: p.name")
    catalogue.load()
    catalogue.ingest("a")
    assert names(catalogue) == {"ann": "Ann", "bo": "Bo"}
    catalogue.edit("a.ttl", '"Bo"', '"Bob"')
    catalogue.ingest("a")
    assert names(catalogue) == {"ann": "Ann", "bo": "Bob"}


def test_files_of_one_name_in_two_sources_keep_their_relative_iris_apart(catalogue):
    for owner in ("ann", "bo"):
        catalogue.write(f"{owner}/list.ttl", f'{PREFIX} <#one> a :Work ; :title "By {owner}" .')
        add_source(catalogue, owner, f"{owner}/list.ttl", "id: iri, name: title")
    catalogue.load()
    for owner in ("ann", "bo"):
        catalogue.ingest(owner)
    assert names(catalogue) == {"file:///ann/list.ttl#one": "By ann", "file:///bo/list.ttl#one": "By bo"}


def test_the_json_step_takes_one_value_or_several(catalogue):
    catalogue.write("a.tsv", 'id\tcell\na\t{"by": {"name": "Ann"}}\nb\t{"By": [{"name": "Bo"}]}\n')
    add_source(catalogue, "a", "a.tsv", "id: id, name: {column: cell, steps: [{json: by.name}]}")
    catalogue.load()
    catalogue.ingest("a")
    assert names(catalogue) == {"a": "Ann", "b": "Bo"}


def test_the_rows_of_several_sheets_are_different_nodes(catalogue):
    sheets = {"North": [["title"], ["Oak"]], "South": [["title"], ["Elm"]]}
    (catalogue.folder / "trees.xlsx").write_bytes(xlsx(**sheets))
    add_source(catalogue, "trees", "trees.xlsx", "id: {template: '{_stem}:{_row}'}, name: title")
    catalogue.load()
    catalogue.ingest("trees")
    assert names(catalogue) == {"trees:2": "Oak", "trees:South!2": "Elm"}
