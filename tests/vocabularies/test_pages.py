import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.vocabularies.helpers import add_candidate, concept, load, turtle
from vocabularies.hierarchy import paths_to, top_concepts
from vocabularies.models import Vocabulary

pytestmark = pytest.mark.django_db

HTMX = {"HX-Request": "true"}


def text(response):
    assert response.status_code == 200
    return " ".join(re.sub("<[^>]*>", " ", response.text).split())


def upload(name="v.ttl", **concepts):
    return SimpleUploadedFile(name, turtle(**concepts))


def test_an_admin_adds_a_vocabulary(admin_client):
    data = {"file": upload("My Topics.ttl", a=':prefLabel "Alpha"'), "closed": "True"}
    page = text(admin_client.post("/vocabularies/-/new/", data, follow=True))
    assert "1 added" in page
    assert "Alpha" in page
    assert Vocabulary.objects.get(code="my-topics").closed


def test_an_upload_shows_its_warnings_or_its_fault(admin_client):
    def post(**concepts):
        data = {"file": upload(**concepts), "closed": "False"}
        return text(admin_client.post("/vocabularies/-/new/", data, headers=HTMX))

    assert "v.ttl, line 4" in post(a="nonsense")
    assert not Vocabulary.objects.filter(code="v").exists()
    assert "The hierarchy has a cycle" in post(a=":broader ex:a")
    assert "exists already" in post(a=':prefLabel "A"')


def test_a_version_is_previewed_and_then_imported(admin_client):
    load(a=':prefLabel "Alpha"')
    shown = admin_client.post(
        "/vocabularies/v/version/", {"file": upload(b=':prefLabel "Beta"')}, follow=True
    )
    assert "Removed 1 Alpha" in text(shown)
    assert "new version waiting" in text(admin_client.get("/vocabularies/"))
    assert concept("a").status == "active"
    version = shown.context["version"]
    admin_client.post(f"/vocabularies/v/updates/{version.pk}/", {"revision": version.revision})
    assert "Alpha" in text(admin_client.get("/vocabularies/v/?tab=removed"))


def test_settings_and_deletion(admin_client):
    load(a=':prefLabel "Alpha"')
    assert "is not a URI" in text(admin_client.post("/vocabularies/v/settings/", {"namespace": "no"}))
    admin_client.post("/vocabularies/v/settings/", {"title": "Ours", "closed": "on"})
    assert "Ours closed v 1" in text(admin_client.get("/vocabularies/"))
    admin_client.post("/vocabularies/v/delete/")
    assert admin_client.get("/vocabularies/v/").status_code == 404


@pytest.mark.parametrize("path", ["-/new", "v/version", "v/settings", "v/delete"])
def test_a_curator_cannot_change_vocabularies(curator_client, path):
    load(a=':prefLabel "Alpha"')
    assert curator_client.post(f"/vocabularies/{path}/").status_code == 403


def test_django_admin_follows_the_same_rules(admin_client, curator_client, announcements):
    url = "/admin/vocabularies/vocabulary/"
    assert "cannot be a vocabulary" in text(admin_client.post(url + "add/", {"code": "a b"}))
    admin_client.post(url + "add/", {"code": "v"})
    url += f"{Vocabulary.objects.get(code='v').pk}/change/"
    assert curator_client.get(url).status_code == 200
    assert curator_client.post(url, {"closed": "on"}).status_code == 403
    admin_client.post(url, {"closed": "on"})
    assert [sent["vocabulary"].closed for sent in announcements] == [True]


def test_the_tree_reaches_cycles_and_orphans(viewer_client):
    load(gone=':prefLabel "Gone"')
    vocabulary = load(
        a=":broader ex:b",
        b=":broader ex:a",
        under=":broader ex:a",
        orphan=":broader ex:gone",
        own=":broader ex:own",
    )
    assert [each.code for each in top_concepts(vocabulary)] == ["a", "orphan", "own"]
    a, b = concept("a"), concept("b")
    assert text(viewer_client.get(f"/concepts/{b.pk}/narrower/?above={a.pk}")) == "a cycle"
    assert "b › a › under" in text(viewer_client.get(concept("under").get_absolute_url()))


def test_several_parents_give_several_paths():
    load(top=':note "N"', left=":broader ex:top", right=":broader ex:top", end=":broader ex:left, ex:right")
    [paths] = paths_to([concept("end")]).values()
    assert [[each.code for each in path] for path in paths] == [["top", "left"], ["top", "right"]]


def test_long_levels_are_paged(viewer_client, django_assert_max_num_queries):
    children = {f"c{n:03}": ":broader ex:c" for n in range(201)}
    load(c=':note "N"', **children, **{f"t{n:03}": ':note "N"' for n in range(100)})
    with django_assert_max_num_queries(8):
        assert "1–100 of 101" in text(viewer_client.get("/vocabularies/v/"))
    url = f"/concepts/{concept('c').pk}/narrower/"
    assert text(viewer_client.get(url)).endswith("c199 Show more of 201")
    assert text(viewer_client.get(url + "?page=2")) == "c200"


def test_a_concept_shows_all_that_is_known_as_text(viewer_client):
    load(
        a=""":prefLabel "<b>Old</b>"@en, "Alt"@de ; :altLabel "<i>Aged"@en ; :notation "007" ;
            :definition "Not new"@en ; :closeMatch <urn:other:1>, <https://other.example/1> ;
            owl:deprecated true ; dct:isReplacedBy ex:b""",
        b=':prefLabel "Newer"',
    )
    response = viewer_client.get(concept("a").get_absolute_url())
    for part in (
        "en &lt;b&gt;Old&lt;/b&gt; &lt;i&gt;Aged de Alt",
        "Notation 007",
        "Not new",
        "Replaced by Newer",
    ):
        assert part in text(response)
    assert 'href="https://other.example/1"' in response.text
    assert 'href="urn:' not in response.text


def test_candidates_are_listed_found_and_exported(viewer_client):
    candidate = add_candidate(load(a=':prefLabel "Topic maps"'), "Topic model", uses=3)
    load("other", b=':prefLabel "Topics elsewhere"')
    assert "Topic model candidate 3 uses" in text(viewer_client.get("/vocabularies/v/?tab=candidates"))
    assert "awaits a curator" in text(viewer_client.get(candidate.get_absolute_url()))
    assert "Topics elsewhere" in text(viewer_client.get("/concepts/?q=topic"))
    found = text(viewer_client.get("/concepts/?q=topic&vocabulary=v", headers=HTMX))
    assert found == "Topic maps v:a Topic model candidate 3 uses · v:topic+model"
    export = viewer_client.get("/vocabularies/v/export/?format=rdfxml")
    assert (export["Content-Disposition"], "Topic model" in export.text) == (
        'attachment; filename="v.rdf"',
        True,
    )
    assert "Topic model" not in viewer_client.get("/vocabularies/v/export/?candidates=false").text
