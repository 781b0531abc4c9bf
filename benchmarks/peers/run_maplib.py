"""maplib (Rust, on Polars) on a catalogue: data frames to an N-Triples file. No vocabulary matching."""

import sys
import tempfile

import polars as pl
from maplib import Model

BASE = "https://example.org/"
LINKS = {"publisher": "publisher", "authors": "person", "activities": "activity", "keywords": "keyword"}
TEMPLATES = """
@prefix ex: <https://example.org/> .
ex:ItemRow [ottr:IRI ?id, ?title, ?year, ?description] :: {
  ottr:Triple(?id, a, ex:Item), ottr:Triple(?id, ex:title, ?title),
  ottr:Triple(?id, ex:year, ?year), ottr:Triple(?id, ex:description, ?description) } .
""" + "".join(
    f"ex:{kind}Row [ottr:IRI ?id, ottr:IRI ?to, ?name] :: {{ ottr:Triple(?id, ex:{kind}, ?to), "
    f"ottr:Triple(?to, a, ex:{kind.title()}), ottr:Triple(?to, ex:name, ?name) }} .\n"
    for kind in LINKS.values()
)

table = pl.read_csv(f"{sys.argv[1]}/catalogue.csv").with_columns(id=BASE + pl.col("id"))
model = Model()
model.add_template(TEMPLATES)
model.map("ex:ItemRow", table.select("id", "title", "year", "description"))
for column, kind in LINKS.items():
    pairs = table.select("id", name=pl.col(column).str.split("|")).explode("name")
    model.map(
        f"ex:{kind}Row", pairs.with_columns(to=f"{BASE}{kind}/" + pl.col("name").str.replace_all(" ", "%20"))
    )
with tempfile.NamedTemporaryFile(suffix=".nt") as out:
    model.write(out.name, format="ntriples")
    print(sum(1 for _ in out), "triples")
