import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from exchange.sssom.imports import MappingFile, import_mappings, preview
from exchange.sssom.writer import FILE_NAME, mapping_set
from mappings.history.log import undo
from mappings.models import Decision
from tests.conftest import missing

VALIDATE = """
import sys
from sssom.parsers import parse_sssom_table
from sssom.validators import validate
found = parse_sssom_table(sys.argv[1])
validate(found)
print(len(found.df))
"""


def rows_of(text):
    return list(csv.DictReader(text[text.index("subject_label") :].splitlines(True), dialect="excel-tab"))


@pytest.mark.parametrize("ingest_first", [True, False])
def test_an_empty_portal_with_the_same_project_gets_the_same_graph(
    catalogue, decide_everything, ingest_first
):
    with transaction.atomic():
        catalogue.load()
        catalogue.ingest()
        undecided = catalogue.graph()
        decide_everything()
        decided, text = catalogue.graph(), mapping_set().text
        transaction.set_rollback(True)
    assert decided != undecided

    catalogue.load()
    if ingest_first:
        catalogue.ingest()
    upload = MappingFile(FILE_NAME, text.encode())
    plan, decision = import_mappings(None, upload)
    assert plan.skipped == []
    if not ingest_first:
        catalogue.ingest()
    assert catalogue.graph() == decided
    assert Decision.objects.filter(action="import").get() == decision
    assert preview(upload).changes == []

    def standing(text):
        return [row for row in rows_of(text) if not row["predicate_modifier"]]

    assert standing(mapping_set().text) == standing(text)
    undo(None, decision)
    assert catalogue.graph().edges == undecided.edges
    assert catalogue.graph().candidates() == undecided.candidates()


def test_rows_say_who_decided_when_and_how(catalogue, decide_everything):
    catalogue.load()
    catalogue.ingest()
    decide_everything()
    rows = {row["subject_label"]: row for row in rows_of(mapping_set().text)}
    assert rows["na"]["object_id"] == "sssom:NoTermFound"
    assert (rows["studying"]["predicate_modifier"], rows["studying"]["object_id"]) == (
        "Not",
        "activities:analysing",
    )
    credit = [rows["python"][column] for column in ("author_label", "mapping_date", "mapping_justification")]
    assert credit == ["curator", timezone.localdate().isoformat(), "semapv:ManualMappingCuration"]
    assert mapping_set(candidates=False).rows == mapping_set().rows - 2


def test_sssom_py_validates_the_export_and_reads_every_row(catalogue, decide_everything, tmp_path):
    if not (python := os.environ.get("KGPORTAL_TEST_SSSOM_PYTHON")):
        missing("KGPORTAL_TEST_SSSOM_PYTHON names no Python that has the package sssom.")
    catalogue.load()
    catalogue.ingest()
    decide_everything()
    foreign = "subject_label\tpredicate_id\tobject_id\tauthor_id\tmapping_date\tconfidence\n"
    foreign += (
        "tagging\tskos:closeMatch\tactivities:ner\thttps://orcid.org/0000-0000-0000-0000\tlast week\t0.8\n"
    )
    assert import_mappings(None, MappingFile("other.tsv", foreign.encode()))[1]
    call_command("export", "sssom", folder := tmp_path / "out")
    written = json.loads((folder / "manifest.json").read_text())["counts"]["mappings"]
    assert written == len(rows_of((folder / FILE_NAME).read_bytes().decode())) == 18
    checked = subprocess.run(
        [Path(python), "-c", VALIDATE, folder / FILE_NAME], capture_output=True, text=True
    )
    assert checked.stdout.split() == [str(written)], checked.stderr


def test_the_download_and_the_set_are_named_mappings(viewer_api):
    response = viewer_api.get(reverse("sssom:export"))
    assert "mappings.sssom.tsv" in response["Content-Disposition"]
    assert re.search(r"^#mapping_set_id: \S+/mappings.sssom.tsv$", response.text, re.MULTILINE)
