from ingest.models import Run, Source
from projects.models.bronze import Bronze
from projects.models.drafts import Draft
from projects.models.notices import Notice, Subscription
from tests.fixtures.web import Answer
from tests.forms.support import submits


def last_run():
    return Run.objects.first()


@submits("projects/sources/*", "projects/wizard/*")
def test_a_source(visit, work, curator):
    tab = visit(curator).open("/sources/-/new/")
    tab.fill(files=("books.csv", "id,title\nb1,Maps\n")).press("Next").sees("First")
    tab.press("Next").sees("Edit as YAML").press("Next").press("Save and run")
    work()
    source = Source.objects.get(name="books")
    assert source.published.nodes == 1

    tab.open("/sources/books/").press("Upload a file").fill(files=("b.csv", "id,title\nb1,Maps\nb2,Names\n"))
    tab.press("Upload").open("/sources/books/").press("Run").sees("queued")
    work()
    assert last_run().nodes == 2

    tab.open("/sources/books/").press("Change").sees("Input", ".steps [aria-current]").press("Discard draft")
    assert not Draft.objects.exists()
    tab.press("Edit mapping").sees("Mapping", ".steps [aria-current]")
    tab.open("/sources/books/versions/").press("Edit as YAML")
    yaml = tab.page.locator("textarea")
    yaml.fill(yaml.input_value().replace("book:", "volume:"))
    tab.press("Check").open("/sources/").press("Discard").misses("Your drafts")
    assert not Draft.objects.exists()
    tab.open("/sources/books/versions/").press("Edit as YAML")
    yaml.fill(yaml.input_value().replace("book:{", "volume:{"))
    tab.press("Next").press("Save").open("/sources/books/versions/1/").press("Restore this version")
    assert source.mapping.current().number == 3

    tab.open("/sources/books/settings/").fill(title="Old books").press("Save").sees("Old books", "h1")
    tab.open("/sources/books/settings/").press("Disable").sees("disabled")
    assert not Source.objects.get().enabled
    tab.open("/sources/books/settings/").fill(name="books").press("Delete for good").sees("No sources yet")


@submits("projects/schedules/*", "ingest/runs/partials/*")
def test_a_schedule_and_its_notices(visit, catalogue, curator, web_server, settings):
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    web_server.routes["/hook"] = Answer()
    catalogue.load()
    tab = visit(curator).open("/sources/courses/schedule/")
    tab.fill(schedule="30 2 * * mon").press("Save schedule")
    assert Source.objects.get().schedule == "30 2 * * mon"
    tab.press("No schedule").misses("No schedule", "main form")
    assert Source.objects.get().schedule == ""

    tab.fill(address=web_server.url("/hook")).tick("new candidates").press("Add recipient").press(
        "Send a test"
    )
    assert len(web_server.requests) == 1
    web_server.routes["/hook"] = Answer(status=400)
    run = catalogue.ingest()
    web_server.routes["/hook"] = Answer()
    tab.open(run.get_absolute_url()).press("Send again").misses("Send again")
    assert Notice.objects.get().sent
    tab.open("/sources/courses/schedule/").press("Remove").misses("Send a test")
    assert not Subscription.objects.exists()


@submits("projects/dashboard/*", "ingest/runs/run.html", "ingest/runs/list.html", "projects/bronze/*")
def test_starting_and_stopping_runs(visit, work, catalogue, curator):
    def worked():
        work()
        return tab.open(last_run().get_absolute_url())

    catalogue.load()
    tab = visit(curator).open("/").press("Run Courses").press("Cancel run").sees("cancelled", "h1")
    tab.open("/").press("Run Courses")
    worked().sees("succeeded", "h1")
    Bronze.objects.create(run=last_run(), status="failed", message="The disk was full.")
    tab.open(f"/runs/{last_run().pk}/table/").press("Try again").sees("Old maps online")
    tab.press("Roll back").press("Roll back").sees("Rolled back")
    assert catalogue.graph().records() == set()
    tab.press("Replay").press("Start replay")
    worked().sees("as a replay")
    assert len(catalogue.graph().records()) == 6

    catalogue.write("courses.csv", "id,title,year,activities,topics,teams,after\n")
    tab.press("Run again")
    worked().sees("held", "h1").press("Discard").sees("cancelled", "h1").press("Run again")
    worked().press("Confirm and publish").sees("succeeded", "h1")
    assert catalogue.graph().records() == set()
    tab.open("/runs/").fill(status="cancelled").misses("succeeded", "tbody").sees("cancelled", "tbody")


@submits(*(f"ingest/runs/{name}.html" for name in ("notes", "log", "columns", "files")))
def test_filtering_what_a_run_shows(visit, catalogue, curator):
    catalogue.edit("sources/courses.yaml", "courses.csv", "parts")
    for number in range(110):
        row = f"c{number},Course,year{number},,topic{number},,"
        catalogue.write(f"parts/p{number:03}.csv", f"id,title,year,activities,topics,teams,after\n{row}\n")
    catalogue.load()
    run, tab = catalogue.ingest(), visit(curator)
    for page in ("notes", "log", "columns", "files"):
        tab.open(f"/runs/{run.pk}/{page}/").sees("p000.csv", "main table").fill(q="p077").press("Filter")
        tab.sees("p077.csv", "main table").misses("p000.csv", "main table")
