import pytest
import rdflib
import requests
from skosmos_client import SkosmosClient

from tests.vocabularies.helpers import EX, add_candidate, load
from vocabularies.skos.data import SKOS

CONCEPTS = {
    "top": ':prefLabel "Methods"@en, "Methoden"@de ; :notation "1"',
    "text": ':prefLabel "Text mining"@en-GB ; :altLabel "TM"@en ; :hiddenLabel "Txt"@en ; :broader ex:top',
    "cafe": ':prefLabel "Café [talk]?" ; :altLabel "methods"@en ; :broader ex:text ; :related ex:top',
    "old": ':prefLabel "Mining"@en ; owl:deprecated true ; :broader ex:cafe',
}


def codes(found):
    return [(each if isinstance(each, str) else each["uri"]).rpartition("/")[2] for each in found]


def test_every_method_of_the_real_client(live_server, transactional_db, settings):
    settings.KGPORTAL_PUBLIC = True
    add_candidate(load(**CONCEPTS), "Textual")
    client = SkosmosClient(api_base=f"{live_server.url}/rest/v1/")

    assert {"uri": "v", "id": "v", "title": "v"} in client.vocabularies("en")
    about = client.get_vocabulary("v", "en")
    assert (about["defaultLanguage"], about["languages"]) == ("en", ["de", "en"])
    assert client.types("en") == client.types("en", "v") == [{"uri": SKOS + "Concept", "label": "Concept"}]
    assert client.groups("v", "en") == []
    [top] = client.top_concepts("v", "de", about["conceptschemes"][0]["uri"])
    assert (top["label"], top["hasChildren"], top["notation"]) == ("Methoden", True, "1")
    assert codes(client.search("text*", "en", vocabs=["v"])) == ["text"]
    assert codes(client.search("text*", type_="kgportal:Candidate")) == ["textual"]
    assert codes(client.search("*", "en", parent=EX + "top", unique=True)) == ["cafe", "text"]
    assert codes(client.lookup("v", "methods", "en")) == ["top"]
    assert client.lookup("v", "tm")[0]["altLabel"] == "TM"
    for method, arguments in (("lookup", ["v", "Textual"]), ("get_vocabulary", ["no"]), ("groups", ["no"])):
        with pytest.raises(ValueError, match="404 Not Found"):
            getattr(client, method)(*arguments)

    text, cafe = client.get_concept("v", EX + "text"), client.get_concept("v", EX + "cafe")
    assert text.label("en") == "Text mining"
    assert text.broader("de") == [{"uri": EX + "top", "prefLabel": "Methoden"}]
    assert (codes(text.narrower()), codes(cafe.related())) == (["cafe"], ["top"])
    assert codes(cafe.broaderTransitive()) == ["cafe", "text", "top"]
    assert text.narrowerTransitive(limit=2).keys() == {EX + "text", EX + "cafe"}
    with pytest.raises(requests.HTTPError, match="404"):
        client.get_concept("v", EX + "no").label()


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"query": " TEXT MINING "}, ["text"]),
        ({"query": "text"}, []),
        ({"query": "*"}, []),
        ({"query": "**", "candidates": "true"}, []),
        ({"query": "text-mining"}, []),
        ({"query": "*mining"}, ["text"]),
        ({"query": "cafe\u0301 [*]?"}, ["cafe"]),
        ({"query": "caf?*"}, []),
        ({"query": "method*", "lang": "de"}, ["top"]),
        ({"query": "method*", "offset": 1, "maxhits": 2}, ["top", "cafe"]),
        ({"query": "t*", "lang": "en-gb", "candidates": "true", "unique": "True"}, ["text", "textual"]),
        ({"query": "*", "group": EX + "group"}, []),
    ],
)
def test_search(viewer_client, parameters, expected):
    add_candidate(load(**CONCEPTS), "Textual")
    assert codes(viewer_client.get("/rest/v1/v/search", parameters).json()["results"]) == expected


def test_a_hit_names_the_label_that_matched(viewer_client):
    load(**CONCEPTS)
    [hit] = viewer_client.get("/rest/v1/search?query=txt&fields=broader").json()["results"]
    assert (hit["hiddenLabel"], hit["prefLabel"], codes(hit["broader"])) == ("Txt", "Text mining", ["top"])
    [hit] = viewer_client.get("/rest/v1/search?query=methoden&labellang=en").json()["results"]
    assert (hit["matchedPrefLabel"], hit["prefLabel"]) == ("Methoden", "Methods")


@pytest.mark.parametrize("format", ["application/rdf+xml", "text/turtle", "application/ld+json"])
def test_data_comes_in_the_format_asked_for(viewer_client, format):
    load(**CONCEPTS)
    reply = viewer_client.get("/rest/v1/data", {"uri": EX + "text", "format": format})
    graph = rdflib.Graph().parse(data=reply.content, format=format)
    assert graph.value(rdflib.URIRef(EX + "text"), rdflib.SKOS.narrower) == rdflib.URIRef(EX + "cafe")


@pytest.mark.parametrize(
    "route", ["data?format=text/turtle", "topConcepts?", "index/T?", "lookup?label=textual", "label?uri={}"]
)
def test_candidates_stay_out_unless_asked_for(viewer_client, route):
    url = "/rest/v1/v/" + route.format(add_candidate(load(**CONCEPTS), "Textual").uri)
    assert b"Textual" not in viewer_client.get(url).getvalue()
    assert b"Textual" in viewer_client.get(url + "&candidates=true").getvalue()


def test_a_cycle_is_reported_and_every_query_finishes(viewer_client):
    vocabulary = load(a=':prefLabel "A" ; :broader ex:b', b=':prefLabel "B" ; :broader ex:a')
    assert "has a cycle" in vocabulary.report.warnings[0]
    for route in ("broaderTransitive", "narrowerTransitive"):
        assert codes(viewer_client.get(f"/rest/v1/v/{route}", {"uri": EX + "a"}).json()[route]) == ["a", "b"]
    assert len(viewer_client.get("/rest/v1/v/topConcepts").json()["topconcepts"]) == 1
    assert codes(viewer_client.get("/rest/v1/search", {"parent": EX + "a"}).json()["results"]) == ["b"]


@pytest.mark.parametrize(
    ("route", "status"),
    [
        ("vocabularies", 400),
        ("search", 400),
        ("search?query=a&maxhits=-1", 400),
        ("search?query=a&vocab=no", 404),
        ("v/broader", 400),
        ("v/hierarchy?uri=a", 404),
        ("v/children?uri=a", 404),
        ("v/mappings?uri=a", 404),
        ("data", 400),
        ("v/data?format=text/csv", 406),
    ],
)
def test_errors_are_plain_text(viewer_client, route, status):
    load(**CONCEPTS)
    reply = viewer_client.get(f"/rest/v1/{route}")
    assert (reply.status_code, reply.text[:3], reply["Access-Control-Allow-Origin"]) == (
        status,
        str(status),
        "*",
    )


def test_reading_needs_a_token_unless_the_portal_is_public(client, viewer_api, settings):
    url = "/rest/v1/vocabularies?lang=en"
    assert (client.get(url).status_code, viewer_api.get(url).status_code) == (401, 200)
    assert client.options(url)["Access-Control-Allow-Headers"] == "Authorization"
    settings.KGPORTAL_PUBLIC = True
    assert (client.get(url).status_code, client.post(url).status_code) == (200, 405)


@pytest.mark.parametrize("accept", ["application/json", "application/ld+json; charset=utf-8"])
def test_data_as_json_is_compacted_and_says_what_turtle_says(viewer_client, accept):
    load(**CONCEPTS)

    def data(name, accept):
        return viewer_client.get("/rest/v1/v/data", {"uri": EX + name}, HTTP_ACCEPT=accept)

    nodes = {each["uri"]: each for each in data("text", accept).json()["graph"]}
    text = nodes[EX + "text"]
    assert (text["type"], text["altLabel"]) == ("skos:Concept", {"lang": "en", "value": "TM"})
    assert (text["broader"], nodes[EX + "cafe"]["prefLabel"]) == ({"uri": EX + "top"}, "Café [talk]?")
    assert [each["value"] for each in nodes[EX + "top"]["prefLabel"]] == ["Methoden", "Methods"]
    for name in CONCEPTS:
        as_json = rdflib.Graph().parse(data=data(name, accept).content, format="json-ld")
        assert set(as_json) == set(rdflib.Graph().parse(data=data(name, "text/turtle").content))


def test_the_index_has_alternative_labels_and_no_hidden_ones(viewer_client):
    load(**CONCEPTS)
    hits = viewer_client.get("/rest/v1/v/index/T").json()["indexConcepts"]
    assert [(hit["prefLabel"], hit.get("altLabel")) for hit in hits] == [
        ("Text mining", None),
        ("Text mining", "TM"),
    ]
    assert viewer_client.get("/rest/v1/v/index/T?offset=1&limit=1").json()["indexConcepts"] == hits[1:]
