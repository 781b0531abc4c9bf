from mappings.models import Rule
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to
from tests.fixtures.web import Answer
from tests.forms.support import submits
from tests.vocabularies.helpers import turtle
from vocabularies.models import Authority, Concept, Origin, Vocabulary

NEXT = f"""
    @prefix : <{ACT}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
    :analysing <http://purl.org/dc/terms/isReplacedBy> :analysis .
    :analysis a skos:Concept ; skos:prefLabel "Analysis"@en .
    :cartography a skos:Concept ; skos:prefLabel "Cartography"@en ; skos:altLabel "Maps"@en .
    """


@submits("vocabularies/[!aors]*", "vocabularies/se*")
def test_a_vocabulary(visit, admin):
    tab = visit(admin).open("/vocabularies/-/new/")
    tab.fill(file=("crafts.csv", "code,label\n1,Weaving\n2,Carving\n")).tick("Open").press("Add")
    tab.sees("Weaving").fill(q="carv").press("Search").sees("Carving", "#results")
    tab.fill(q="weav").press("Search").sees("Weaving", "#results").misses("Carving", "#results")
    tab.open("/vocabularies/").fill(q="carv").press("Search").sees("Carving", "#results")

    tab.open("/vocabularies/crafts/add/").fill(label="Knitting").press("Save").sees("Knitting", "h1")
    tab.open(f"/concepts/{Concept.objects.get(label='Knitting').pk}/edit/")
    tab.fill(language="de").press("Switch language").fill(label="Stricken").press("Save").sees("Stricken")
    assert '"Stricken"@de' in tab.open("/vocabularies/crafts/").download("Turtle")

    tab.open("/vocabularies/crafts/settings/").fill(title="Handicrafts").press("Save").sees(
        "Handicrafts", "h1"
    )
    Vocabulary.objects.create(code="spare")
    tab.open("/vocabularies/spare/settings/").press("Delete this vocabulary").sees("Deleted")
    assert not Vocabulary.objects.filter(code="spare").exists()


@submits("mappings/updates/*")
def test_a_new_version(visit, ingested, admin):
    map_to(admin, [KEYWORDS + "python"], [ACT + "publishing"])
    tab = visit(admin).open("/vocabularies/activities/version/")
    tab.fill(file=("next.ttl", NEXT)).press("Show the differences").sees("Nothing changes until")
    tab.press("Apply this version").sees("Applied the new version")
    tab.open("/vocabularies/activities/updates/").press("Replace Analysing by Analysis").sees("Undo")
    assert Rule.objects.get(value="studying").concept.label == "Analysis"
    tab.page.locator("main details").last.evaluate("details => details.open = true")
    tab.pick("Cartography").page.get_by_role("button", name="Replace", exact=True).click()
    tab.sees("Cartography", "#toasts")
    assert ("activity", "Cartography") in ingested.graph().links("c1")
    tab.press("Map").sees("maps", "#toasts")
    assert "maps" not in ingested.awaiting()


@submits("vocabularies/origins/*")
def test_following_a_skosmos_server_and_an_address(visit, work, admin, web_server, settings):
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    web_server.routes = {
        "/rest/v1/vocabularies": Answer({"vocabularies": [{"id": "v", "title": "Letters"}]}),
        "/rest/v1/v/": Answer({"title": "Letters", "languages": ["en"]}),
        "/rest/v1/v/vocabularyStatistics": Answer({"concepts": {"count": 1, "deprecatedCount": 0}}),
        "/x.obo": Answer("[Term]\nid: X:1\nname: cancer\n"),
        "/rest/v1/v/data": Answer(turtle(a=':prefLabel "Alpha"@en')),
    }
    tab = visit(admin).open("/vocabularies/-/skosmos/")
    tab.fill(url=web_server.url()).press("List its vocabularies").sees("Letters").press("Import")
    work()
    assert Concept.objects.get().label == "Alpha"
    tab.open("/vocabularies/v/updates/").fill(refresh="weekly").press("Save")
    assert Origin.objects.get().refresh == "weekly"
    tab.press("Stop following").misses("Check now")
    assert not Origin.objects.exists()

    tab.open("/vocabularies/-/address/").fill(url=web_server.url("/x.obo"), code="terms").press("Import")
    work()
    assert Concept.objects.get(vocabulary__code="terms").label == "cancer"


@submits("vocabularies/authorities/*")
def test_connecting_an_authority(visit, admin, web_server):
    tab = visit(admin).open("/vocabularies/-/service/")
    tab.fill(url=web_server.url("/api"), code="wd").press("Connect").sees("Service of wd", "h1")
    tab.fill(type="Q5").press("Save").sees("Saved").press("Ask now")
    assert Authority.objects.get().type == "Q5"
    tab.press("Disconnect").sees("has no service now")


@submits("vocabularies/ready_made/*")
def test_a_ready_made_vocabulary(visit, admin):
    tab = visit(admin).open("/").press("Countries").sees("Added Countries").sees("Map a source")
    tab.open("/vocabularies/").press("Licences").sees("Added Licences")
    assert Vocabulary.objects.get(code="spdx").concepts.filter(uri="https://spdx.org/licenses/MIT").exists()
