from ingest.models import Source
from ingest.runs.deletion import delete_source
from tests.projects.wizard.support import Wizard


def test_a_draft_outlasts_its_source_and_saves_as_a_new_one(wizard, curator_client, admin):
    wizard.start().step("mapping").step("try").submit()
    editor = Wizard(curator_client).edit("books", "try")
    delete_source(admin, Source.objects.get(name="books"))
    editor.submit()
    assert "was deleted while you were editing it" in editor.text
    assert not Source.objects.filter(name="books").exists()
    editor.submit(name="books")
    assert editor.address == Source.objects.get(name="books").get_absolute_url()
