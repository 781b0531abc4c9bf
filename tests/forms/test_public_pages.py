from publishing.models import PublicSite
from tests.forms.support import submits


@submits("publishing/site.html", "publishing/public/*")
def test_opening_and_searching_the_public_pages(ingested, visit, admin):
    tab = visit(admin).open("/public-pages/").fill(title="Open courses").tick("Anyone may read").press("Save")
    tab.sees("The public pages are open")
    assert PublicSite.get().open
    visitor = visit(None).open("/").sees("Open courses", "h1")
    visitor.fill(q="names").press("Search").sees("Finding names", "main")
    visitor.fill(q="scripts").press("Search").sees("First scripts", "main")
    visitor.open("/public/vocabularies/").fill(q="tagging").press("Find").sees("Named entity", "main")
