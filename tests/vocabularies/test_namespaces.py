from urllib.parse import quote_plus

import pytest

from kgportal.models import Project
from vocabularies.actions import create_vocabulary, save_vocabulary
from vocabularies.imports import import_skos
from vocabularies.models import candidate_uri
from vocabularies.updates.waiting_versions import stage_file

pytestmark = pytest.mark.django_db

SHEET = b"code,label,broader\n1,Methods,\n2,Mapping,1\n"
RELATIVE = b"""@prefix : <http://www.w3.org/2004/02/skos/core#> .
<a> a :Concept ; :prefLabel "Methods" . <b> a :Concept ; :prefLabel "Mapping" ; :broader <a> .
"""


@pytest.mark.parametrize(
    ("name", "data"), [("v.csv", SHEET), ("v.csv", b"label\nMethods\n"), ("v.ttl", RELATIVE)]
)
def test_a_file_without_full_uris_is_the_same_under_another_base_iri(name, data):
    vocabulary, _ = create_vocabulary("v", (name, data))
    Project.objects.update(base_iri="https://elsewhere.example/")
    assert stage_file(vocabulary, name, data) is None


def test_a_sheet_keeps_its_uris_under_another_namespace_and_gains_rows():
    create_vocabulary("v", ("v.csv", SHEET), namespace="https://one.example/")
    vocabulary = save_vocabulary("v", namespace="https://two.example/")
    report = import_skos(vocabulary, "v.csv", SHEET + b"3,Editing,1\n")
    assert (report.added, report.changed, report.removed) == (1, 0, 0)
    assert vocabulary.concepts.get(label="Editing").broader.get().uri == "https://one.example/concept/1"


def test_a_row_without_a_uri_is_not_put_in_a_foreign_namespace():
    sheet = (
        b"uri,code,label\nhttp://other.example/concept/1,1,Methods\nhttp://other.example/concept/2,2,Old\n"
    )
    vocabulary, _ = create_vocabulary("v", ("v.csv", sheet))
    import_skos(vocabulary, "v.csv", sheet.replace(b"http://other.example/concept/2,2,Old", b",3,New"))
    assert vocabulary.concepts.get(label="New").uri == vocabulary.own_namespace() + "concept/3"


@pytest.mark.parametrize("key", ["", " ", "topic model 2", "c++", "a/b", "a_b.c~", "é", "٣", "a\tb", "100%"])
def test_a_candidates_address_quotes_its_key(key):
    assert candidate_uri("https://example.org/", key) == f"https://example.org/{quote_plus(key)}"
