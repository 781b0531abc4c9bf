"""The parts of the SSSOM specification that the portal's own exports do not use."""

import csv
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from curation.records import decisions
from exchange.sssom.imports import MappingFile, import_mappings, preview
from exchange.sssom.multivalued import join_values, split_values
from exchange.sssom.writer import mapping_set
from kgportal.errors import PortalError
from mappings.models import Rule
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import reject

METADATA = f"curie_map:\n  A: {ACT}\n  X: https://example.com/x/\n"
ROWS = "subject_label\tpredicate_id\tobject_id\npython\tskos:closeMatch\tA:ner\n"


def upload(rows, header="", **options):
    comments = "".join(f"#{line}\n" for line in (METADATA + header).splitlines())
    return MappingFile("set.sssom.tsv", (comments + rows).encode(), **options)


@pytest.mark.parametrize("place", ["row", "header"])
@pytest.mark.parametrize(
    ("table", "source", "applies"),
    [
        ("@keyword", "", True),
        ("@keyword", KEYWORDS, True),
        ("@keyword", "X:mondo", False),
        ("@keyword", ACT, False),
        ("activities", "A:", True),
        ("activities", ACT.replace("https", "http").rstrip("/"), True),
        ("activities", "https://example.org/", False),
        ("@activity", ACT, True),
        ("@activity", KEYWORDS, False),
        ("new-table", ACT, True),
    ],
)
def test_no_term_rejects_a_value_only_in_the_tables_vocabularies(ingested, place, table, source, applies):
    cell, header = (source, "") if place == "row" else ("", f"object_source: '{source}'")
    rows = "subject_label\tpredicate_id\tobject_id\tobject_source\n"
    rows += f"maps\tskos:exactMatch\tsssom:NoTermFound\t{cell}"
    plan = preview(upload(rows, header, table=table))
    assert len(plan.changes) == applies
    assert [f"no vocabulary of {table}" in row.reason for row in plan.skipped] == ([] if applies else [True])


@pytest.mark.parametrize("label", ["", "No term found"])
def test_no_term_as_a_subject_makes_no_rule(ingested, label):
    rows = "subject_id\tsubject_label\tpredicate_id\tobject_id\n"
    rows += f"sssom:NoTermFound\t{label}\tskos:exactMatch\tA:ner"
    plan = preview(upload(rows))
    assert (plan.changes, "no value to map" in plan.skipped[0].reason) == ([], True)


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.text("a|\\", min_size=1, max_size=6), max_size=4))
def test_values_come_back_from_one_cell(values):
    assert split_values(join_values(values)) == values


def test_a_bar_within_a_value_stays_there(ingested, curator):
    rows = "subject_label\tpredicate_id\tobject_id\treviewer_id\npython\tskos:closeMatch\tA:ner\tX:a\\|b|X:c"
    import_mappings(None, upload(rows, "creator_label: ['Lab | Berlin', 'DOMAIN\\ann']"))
    curator.username = "idp|42"
    curator.save()
    reject(curator, [f"{KEYWORDS}maps"])
    lines = [line for line in mapping_set().text.splitlines() if not line.startswith("#")]
    out = {row["subject_label"]: row for row in csv.DictReader(lines, delimiter="\t")}
    assert out["python"]["author_label"] == r"Lab \| Berlin|DOMAIN\ann"
    assert out["python"]["reviewer_id"] == r"agent:a\|b|agent:c"
    assert out["maps"]["author_label"] == r"idp\|42"


@pytest.mark.parametrize("way", ["beside", "named", "api", "page"])
def test_metadata_may_be_in_a_file_of_its_own(ingested, curator_api, curator_client, tmp_path, way):
    files = {
        "file": SimpleUploadedFile("set.sssom.tsv", ROWS.encode()),
        "metadata": SimpleUploadedFile("set.sssom.yml", METADATA.encode()),
    }
    if way == "api":
        curator_api.post("/api/v1/sssom/", files, format="multipart")
    elif way == "page":
        summary = curator_client.post(
            reverse("sssom:exchange"), files | {"table": "@keyword", "subjects": "label"}
        )
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', summary.text)
        curator_client.post(reverse("sssom:apply"), dict(hidden))
    else:
        (tmp_path / "set.sssom.tsv").write_text(ROWS)
        (metadata := tmp_path / ("set.sssom.yml" if way == "beside" else "other.yml")).write_text(METADATA)
        call_command(
            "import_mappings",
            tmp_path / "set.sssom.tsv",
            *([] if way == "beside" else ["--metadata", metadata]),
        )
    assert Rule.objects.get(lookup="python").concept.uri == f"{ACT}ner"


@pytest.mark.parametrize(
    ("text", "said"), [(b"curie_map: [", "not valid YAML"), (b"- a", "keys such as"), (b"\xff", "0xff")]
)
def test_a_bad_metadata_file_is_named(db, text, said):
    with pytest.raises(PortalError, match=f"metadata file.*{said}"):
        preview(MappingFile("set.sssom.tsv", ROWS.encode(), metadata=text))


def test_a_candidate_taken_out_of_a_record_stays_out_once_a_file_maps_it(ingested):
    decisions.correct(None, "c4", "keyword", [])
    import_mappings(None, upload(ROWS))
    links = {(start, end) for start, _, end in ingested.graph().edges}
    assert [(id, f"{ACT}ner") in links for id in ("c1", "c4")] == [True, False]


def test_another_portals_rule_that_names_a_candidate_rejected_here_holds_up_no_other(ingested):
    reject(None, [f"{KEYWORDS}maps"])
    rows = "subject_label\tpredicate_id\tobject_id\text_table\n"
    rows += f"charts\tskos:exactMatch\t{KEYWORDS}maps\t@keyword\npython\tskos:exactMatch\tA:ner\t@keyword"
    plan, _ = import_mappings(None, upload(rows))
    assert [(row.value, "itself mapped or rejected" in row.reason) for row in plan.skipped] == [
        ("charts", True)
    ]
    assert Rule.objects.get(lookup="python").concept.uri == f"{ACT}ner"
