"""The lessons, saved in every way, give the graph of the original."""

import csv
import gzip
import io
import json
from datetime import date
from xml.sax.saxutils import escape

import pandas as pd
import yaml

from ingest.models import Source
from tests.fixtures.workbooks import xls
from tests.ingest.readers.support import zipped

PROJECT = """
    name: Lessons
    types: {Lesson: {}, Person: {}}
    properties:
      description: {}
      published: {type: date}
      difficulty: {type: integer}
      share: {type: number}
      url: {type: url}
      language: {}
      activity: {}
    relations:
      author: {from: Lesson, to: Person}
      translation_of: {from: Lesson, to: Lesson}
    """


def delimited(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def changed(rows, **functions):
    header, *body = rows
    cells = [functions.get(name, str) for name in header]
    return [header, *([cell and f(cell) for f, cell in zip(cells, row, strict=True)] for row in body)]


def dated(rows, pattern):
    return changed(rows, date=lambda text: date.fromisoformat(text).strftime(pattern))


def typed(rows):
    return changed(rows, date=date.fromisoformat, difficulty=float, share=float)


def framed(rows, method, **options):
    header, *body = typed(rows)
    file = io.BytesIO()
    frame = pd.DataFrame([[None if cell == "" else cell for cell in row] for row in body], columns=header)
    getattr(frame, method)(file, index=False, **options)
    return file.getvalue()


def ways(rows):
    """Each with its file's name and the `read` settings that it needs."""
    header, *body = rows
    objects = [dict(zip(header, row, strict=True)) for row in body]
    elements = ("".join(f"<{key}>{escape(text)}</{key}>" for key, text in each.items()) for each in objects)
    commas = changed(rows, share=lambda text: text.replace(".", ","))
    padded = [[], ["", *header, ""], *(each for row in body for each in (["", *row, ""], [""] * 5))]
    yield "semicolons.csv", delimited(commas, delimiter=";"), {}
    yield "tabs.tsv", delimited(rows, delimiter="\t"), {}
    yield "mark.csv", delimited(rows, "utf-8-sig", lineterminator="\n"), {}
    yield "utf-16.txt", delimited(rows, "utf-16", delimiter="\t"), {}
    yield "returns.csv", delimited(rows, lineterminator="\r", quoting=csv.QUOTE_ALL), {}
    yield "title.csv", delimited([["Lessons, as of May"], [], *rows]), {}
    yield "padded.csv", delimited(padded), {}
    yield "headers.csv", delimited([[f" {name.upper()} " for name in header], *body]), {}
    yield "dots.csv", delimited(dated(rows, "%d.%m.%Y")), {}
    yield "words.csv", delimited(dated(rows, "%B %d, %Y")), {}
    yield "slashes.csv", delimited(dated(rows, "%m/%d/%Y")), {"date_order": "mdy"}
    yield "floats.csv", delimited(typed(rows)), {}
    yield "a.xlsx", framed(rows, "to_excel", engine="openpyxl", startrow=2, startcol=1), {}
    yield "a.ods", framed(rows, "to_excel", engine="odf"), {}
    yield "a.xls", xls(typed(rows)), {}
    yield "a.parquet", framed(rows, "to_parquet"), {}
    yield "a.json", json.dumps(objects).encode(), {}
    yield "a.jsonl", "\n".join(map(json.dumps, objects)).encode(), {}
    yield "a.yaml", yaml.dump(objects, Dumper=yaml.CSafeDumper).encode(), {}
    yield "a.xml", f"<all><one>{'</one><one>'.join(elements)}</one></all>".encode(), {"records": "//one"}
    yield "a.csv.gz", gzip.compress(delimited(rows)), {}
    yield "a.zip", zipped({"1.csv": delimited(rows[:99]), "2.csv": delimited([header, *rows[99:]])}), {}


def test_every_way_of_saving_gives_one_graph(shared, catalogue):
    with (shared / "data/programming-historian/lessons.csv").open(newline="", encoding="utf-8") as file:
        header, *body = csv.reader(file)
    rows = [[*header, "share"], *([*row, f"{number % 9}.25"] for number, row in enumerate(body))]
    source = yaml.safe_load((shared / "projects/ssh-catalogue/sources/lessons.yaml").read_text())
    source["nodes"]["lesson"]["properties"] |= {"activity": "activity", "share": "share"}
    catalogue.write("project.yaml", PROJECT)
    catalogue.write("sources/courses.yaml", yaml.dump(source | {"fetch": {"file": "courses.csv"}}))
    (catalogue.folder / "tables/activities.csv").unlink()
    catalogue.load()

    def graph_of(name, data, read):
        (catalogue.folder / name).write_bytes(data)
        Source.objects.update(fetch={"file": name}, read=read)
        run = catalogue.ingest()
        assert (name, run.records, run.rejected, run.dropped) == (name, 232, 0, 0), run.notes.first()
        return catalogue.graph()

    original = graph_of("lessons.csv", delimited(rows), {})
    assert [way[0] for way in ways(rows) if graph_of(*way) != original] == []

    western = [[cell.encode("cp1252", "replace").decode("cp1252") for cell in row] for row in rows]
    assert graph_of("west.csv", delimited(western, "cp1252"), {}) == graph_of("a.csv", delimited(western), {})
