"""A run that would empty its source, or one of its fields, waits for a curator."""

import json

import pytest
from django.core.management import call_command

from ingest.models import Run, Source
from ingest.runs.fill import field_key, fill_of
from ingest.runs.publication import confirm
from kgportal.errors import PortalError
from mappings.models import Field
from projects.models.notices import Subscription

SOURCE = """
    fetch: {{file: plays.{format}}}
    read: {read}
    nodes:
      play: {{type: Course, id: id, name: title, properties: {{year: year, summary: note}}}}
      troupe: {{type: Team, id: troupe}}
    edges:
      - {{from: play, relation: taught_by, to: troupe}}
    """
FORMATS = {"csv": "{}", "json": "{}", "xml": "{records: //play}"}


def plays(count=6, **changes):
    rows = [
        {"id": f"p{n}", "title": f"Play {n}", "year": f"{1900 + n}", "troupe": "globe", "note": ""}
        for n in range(count)
    ]
    rows[0]["note"] = "Seldom said"
    return [row | changes for row in rows]


class Theatre:
    def __init__(self, catalogue, format="csv", rows=None):
        self.catalogue, self.format = catalogue, format
        catalogue.write("sources/plays.yaml", SOURCE.format(format=format, read=FORMATS[format]))
        self.write(rows or plays())
        catalogue.load()
        catalogue.ingest("plays")

    def write(self, rows):
        if self.format == "csv":
            lines = [plays()[0], *(row.values() for row in rows)]
            text = "".join(",".join(line) + "\n" for line in lines)
        elif self.format == "json":
            text = json.dumps(rows)
        else:
            records = ("".join(f"<{key}>{value}</{key}>" for key, value in row.items()) for row in rows)
            text = f"<plays>{''.join(f'<play>{each}</play>' for each in records)}</plays>"
        self.catalogue.write(f"plays.{self.format}", text)

    def run(self, rows, status="succeeded"):
        self.write(rows)
        return self.catalogue.ingest("plays", status)

    def remap(self, old, new):
        self.catalogue.edit("sources/plays.yaml", old, new)
        self.catalogue.load()


@pytest.mark.parametrize(("format", "count"), [("csv", 1), ("csv", 6), ("json", 2)])
def test_a_run_that_leaves_no_record_is_held_at_any_size(catalogue, curator, format, count):
    theatre = Theatre(catalogue, format, plays(count))
    run = theatre.run([], "held")
    assert "no row would be left" in run.error
    assert len(catalogue.graph().records()) == count + 1
    confirm(curator, run)
    assert not catalogue.graph().records()
    theatre.run([])


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("count", [1, 6])
def test_a_field_that_is_blanked_holds_the_run(catalogue, format, count):
    run = Theatre(catalogue, format, plays(count)).run(plays(count, title=""), "held")
    assert (
        f"play.name (from column “title”) has emptied: {count} of {count} had a value, and 0 of" in run.error
    )
    assert catalogue.graph().nodes["p0"]["name"] == "Play 0"


@pytest.mark.parametrize("format", ["json", "xml"])
def test_a_renamed_key_holds_the_run_until_the_mapping_follows(catalogue, format):
    theatre = Theatre(catalogue, format)
    renamed = [{key.replace("title", "heading"): value for key, value in row.items()} for row in plays()]
    for _ in range(2):
        assert "play.name" in theatre.run(renamed, "held").error
    theatre.remap("name: title", "name: heading")
    theatre.run(renamed)


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        (plays(40, year="in the spring"), "play.year"),
        (plays(1) + plays(40, title="")[1:], "1 of 40 would"),
        (plays(40, troupe=""), "the entry 'troupe' has emptied: it gave 40 nodes, and would give none"),
    ],
)
def test_dropped_values_a_near_loss_and_an_idle_entry_count_too(catalogue, rows, named):
    assert named in Theatre(catalogue, rows=plays(40)).run(rows, "held").error


@pytest.mark.parametrize(
    "rows", [plays(40, note=""), plays(2), plays(20) + plays(40, title="")[20:], plays(40, title="Anew")]
)
def test_ordinary_changes_are_not_held(catalogue, rows):
    Theatre(catalogue, rows=plays(40)).run(rows)


@pytest.mark.parametrize(
    ("old", "new"),
    [("year: year, ", ""), ("year: year", "year: note"), ("id: troupe", "id: troupe, where: {id: none}")],
)
def test_a_change_of_the_mapping_is_not_held(catalogue, old, new):
    theatre = Theatre(catalogue)
    theatre.remap(old, new)
    theatre.run(plays(7))


def test_a_field_is_still_watched_after_its_entry_was_renamed(catalogue):
    theatre = Theatre(catalogue)
    catalogue.edit("sources/plays.yaml", "from: play", "from: piece")
    theatre.remap("play: {", "piece: {")
    theatre.run(plays())
    assert "piece.name" in theatre.run(plays(title=""), "held").error


def test_a_change_elsewhere_in_the_mapping_excuses_nothing(catalogue):
    theatre = Theatre(catalogue)
    theatre.remap("year: year, ", "")
    assert "play.year" not in theatre.run(plays(title=""), "held").error


def test_the_counts_equal_those_of_the_stored_records_also_after_a_run_that_kept_none(catalogue):
    theatre = Theatre(catalogue)
    Run.objects.update(fill=None)
    run = theatre.run([*plays(9)[2:], *plays(2, year="soon"), *plays(1, troupe="")])
    kept, run.fill = run.fill, None
    assert kept == fill_of(run)
    assert (
        kept["play"],
        kept[field_key(Field.objects.get(name="play.year").pk)],
        kept["edge taught_by"],
    ) == (10, 8, 9)


def test_the_page_the_notice_the_command_and_the_api_say_why(catalogue, viewer_client, viewer_api):
    Theatre(catalogue).write(plays(title=""))
    source = Source.objects.get(name="plays")
    Subscription.objects.create(source=source, channel="email", address="team@example.org", events=["held"])
    why = "play.name (from column “title”) has emptied"
    with pytest.raises(PortalError) as refusal:
        call_command("ingest", "plays")
    run = source.runs.first()
    assert why in str(refusal.value)
    assert why in run.notices.get().content["text"]
    assert why in viewer_api.get(f"/api/v1/runs/{run.pk}/").data["error"]
    assert why in viewer_client.get(run.get_absolute_url()).text
