import pytest
from pyoxigraph import QueryResultsFormat, RdfFormat, parse, parse_query_results

from exchange.sparql import upkeep
from exchange.sparql.queries import GRAPH_TYPES, TABLE_TYPES
from exchange.triplestore import curated_graph, lag, store
from ingest.models import Source
from kgportal.models import Project
from tests.exchange.support import GRAPH, PREFIXES

NAMES = f"{PREFIXES} SELECT ?name {{ ?s :name ?name }} ORDER BY ?name"


@pytest.fixture
def ask(index, graph, viewer_api):
    index.submit(':ann :name "Ann" . :bo :name "a\\nservice" .')
    return lambda query, accept="*/*", **more: viewer_api.get(
        "/sparql", {"query": query, **more}, HTTP_ACCEPT=accept
    )


def test_results_come_in_the_format_asked_for(ask):
    for media_type, format in TABLE_TYPES.items():
        response = ask(NAMES, f"image/png, {media_type};q=0.5")
        assert response["Content-Type"].startswith(media_type)
        if format != QueryResultsFormat.CSV:
            assert [row[0].value for row in parse_query_results(response.content, format)] == [
                "Ann",
                "a\nservice",
            ]
    for media_type, syntax in GRAPH_TYPES.items():
        assert (
            len(list(parse(ask(f"{PREFIXES} CONSTRUCT WHERE {{ ?s :name ?o }}", media_type).content, syntax)))
            == 2
        )
    assert ask("ASK { ?s ?p ?o }").json()["boolean"] is True
    assert ask("SELECT * {}").json()["results"]["bindings"] == [{}]
    assert ask(NAMES)["X-Index-Lag"] == "0"
    assert ask(NAMES, "text/turtle").status_code == 406


def test_the_protocols_forms(ask, viewer_api):
    direct = viewer_api.post("/sparql", NAMES, content_type="application/sparql-query")
    form = viewer_api.post("/sparql", "query=ASK{}", content_type="application/x-www-form-urlencoded")
    assert (direct.json(), form.json()["boolean"]) == (ask(NAMES).json(), True)
    assert ask(NAMES, **{"default-graph-uri": GRAPH}).json() == direct.json()
    assert ask(NAMES, **{"default-graph-uri": "urn:none"}).json()["results"]["bindings"] == []
    assert ask(NAMES, **{"default-graph-uri": "no iri"}).status_code == 400
    assert "Line 2, column" in ask("SELECT *\n{ ?s }").text


def test_it_is_read_only(ask, viewer_api, index):
    before = index.everything()
    for response in (
        ask("CLEAR ALL"),
        ask("ASK {}", update="CLEAR ALL"),
        viewer_api.post("/sparql", "CLEAR ALL", content_type="application/sparql-update"),
    ):
        assert (response.status_code, "read-only" in response.text) == (400, True)
    assert index.everything() == before


def test_service_is_refused_only_as_a_keyword(ask, web_server):
    url = web_server.url("/sparql")
    for pattern in (
        f"SERVICE <{url}> {{ ?s ?p ?o }}",
        f"?a ?b ?c FILTER EXISTS {{ sErViCe SILENT<{url}>{{}} }}",
        f"{{ SELECT * {{ BIND (<{url}> AS ?u) OPTIONAL {{ SERVICE # a comment\n ?u {{}} }} }} }}",
    ):
        response = ask(f"SELECT * {{ {pattern} }}")
        assert (response.status_code, response.text[:22]) == (400, "SERVICE is not allowed")
    assert not web_server.requests
    harmless = """PREFIX service: <https://example.com/> # SERVICE <urn:a> {}
        SELECT ?service { ?s service:name ?service
        FILTER (?service IN ("a\\nservice", "SERVICE <urn:a> {}")) }"""
    assert len(ask(harmless).json()["results"]["bindings"]) == 1
    assert "not a SPARQL query" in ask("SELECT ?service { ?service }").text


def test_too_many_results_are_an_error_and_never_a_part_of_the_answer(ask, settings):
    settings.KGPORTAL_SPARQL_MAX_RESULTS = 2
    assert ask(NAMES).status_code == 200
    for query in ("SELECT * { ?s ?p ?o }", "CONSTRUCT WHERE { ?s ?p ?o }"):
        assert (ask(query).status_code, "limit of 2 results" in ask(query).text) == (400, True)


def test_reading_needs_an_account_unless_it_is_public(ask, client, settings):
    assert client.get("/sparql", {"query": NAMES}).status_code == 401
    settings.KGPORTAL_PUBLIC = True
    assert client.post("/sparql", {"query": NAMES}).json() == ask(NAMES).json()
    assert client.get("/graphs/").status_code == 302


@pytest.mark.parametrize("base", ["http://testserver/", "http://testserver/id/"])
def test_a_nodes_iri_resolves(index, catalogue, viewer_api, client, settings, base):
    catalogue.edit("project.yaml", "https://example.org/test/", base)
    catalogue.edit("courses.csv", "Map room", "Map/room é")
    catalogue.load()
    catalogue.ingest()
    index.work()
    iri = f"{Project.get().base_iri}team%3AMap%2Froom%20%C3%A9"
    for syntax in (RdfFormat.TURTLE, RdfFormat.JSON_LD):
        quads = parse(viewer_api.get(iri, HTTP_ACCEPT=syntax.media_type).content, syntax)
        assert (iri, "Map/room é") in {(quad.subject.value, quad.object.value) for quad in quads}
    assert "Map/room é" in viewer_api.get(iri, HTTP_ACCEPT="text/html").text
    assert "prefLabel" in viewer_api.get(f"{base}vocabularies/sshoc-keyword/topic+model").text
    assert viewer_api.get(f"{base}nobody").status_code == 404
    assert viewer_api.get("/graphs").status_code == 308
    assert client.get(iri).status_code == client.get(f"{base}nobody").status_code == 401
    settings.KGPORTAL_PUBLIC = True
    assert client.get(iri).status_code == 200


def test_a_media_type_may_have_parameters(ask):
    everything = "CONSTRUCT WHERE { ?s ?p ?o }"
    for query, accept, sent in (
        (NAMES, "application/sparql-results+json; charset=utf-8", "application/sparql-results+json"),
        (NAMES, "application/json;q=0.1, text/csv;header=present;q=0.9", "text/csv; charset=utf-8"),
        (everything, "text/turtle;charset=UTF-8", "text/turtle; charset=utf-8"),
        (everything, 'application/ld+json;profile="urn:a"', "application/ld+json"),
    ):
        assert ask(query, accept)["Content-Type"] == sent
    assert ask(NAMES, "text/csv;charset=utf-8;q=0").status_code == 406


def test_relative_iris_resolve_against_the_projects_base(ask):
    def resolved(start):
        [row] = ask(f'{start} SELECT (<c1> AS ?a) (IRI("c2") AS ?b) {{}}').json()["results"]["bindings"]
        return [row[name]["value"] for name in "ab"]

    assert resolved("") == [Project.get().base_iri + id for id in ("c1", "c2")]
    assert resolved("BASE <https://example.com/>") == ["https://example.com/c1", "https://example.com/c2"]


def test_without_a_query_the_endpoint_describes_itself(viewer_api):
    said = {
        (quad.predicate.value.rpartition("#")[2], quad.object.value)
        for quad in parse(viewer_api.get("/sparql").content, RdfFormat.TURTLE)
    }
    assert {("endpoint", "http://testserver/sparql"), ("resultFormat", RdfFormat.TURTLE.iri)} <= said
    assert viewer_api.get("/sparql", HTTP_ACCEPT="text/csv").status_code == 400


def test_a_syntax_error_is_told_in_words(ask):
    for query, said in (
        ("SELECT * {\n  ?s skos:prefLabel ?o }", "Line 2, column 6: The prefix 'skos:' is not declared."),
        ("ASK { ?s ?p ?o FILTER (xsd:int(?o) > 1) }", "PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>"),
        ("prefix a: <urn:b:> # c:d\nASK { _:e a:f:g 'h:i', '''j\nk:l''', :m. }", "prefix ':' is not"),
        ("ASK { ?s service:name ?o }", "The prefix 'service:' is not declared."),
        ("PREFIX a: <urn:a:> SELECT ?s { ?s a:b ?o } GROUP BY ?o", "a variable that is unbound"),
        ("SELEC", "Line 1, column 6: It cannot be read"),
    ):
        response = ask(query)
        assert (response.status_code, said in response.text) == (400, True), response.text
        assert "u{" not in response.text


@pytest.mark.parametrize("cause", ["an emptied store", "a source's priority"])
def test_a_rebuild_gives_no_incomplete_answer(ingested, ask, monkeypatch, cause):
    whole, meanwhile, rebuild = ask(NAMES).json(), [], curated_graph.rebuild

    def ask_and_rebuild(describer):
        meanwhile.append(ask(NAMES))
        rebuild(describer)

    monkeypatch.setattr(lag, "PATIENCE", 0)
    monkeypatch.setattr(curated_graph, "rebuild", ask_and_rebuild)
    if cause == "an emptied store":
        store.clear()
        assert ask(NAMES).status_code == 503
    else:
        Source.objects.update(priority=7)
    upkeep.keep_up()
    assert [(each.status_code, each["Retry-After"]) for each in meanwhile] == [(503, "5")]
    assert ask(NAMES).json() == whole


def test_the_default_graph_answers_while_the_named_graphs_are_still_loaded(ingested, ask, monkeypatch):
    named = ["ASK { GRAPH ?g { ?s ?p ?o } }", "ASK FROM <urn:kgportal:curated> { ?s ?p ?o }"]
    whole, meanwhile = ask(NAMES).json(), []
    monkeypatch.setattr(lag, "PATIENCE", 0)
    monkeypatch.setattr(
        curated_graph, "rewrite_source", lambda *_: meanwhile.extend(map(ask, [NAMES, *named]))
    )
    upkeep.rebuild()
    assert meanwhile[0].json() == whole
    assert [each.status_code for each in meanwhile] == [200, 503, 503]
