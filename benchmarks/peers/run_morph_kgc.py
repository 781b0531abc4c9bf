"""Morph-KGC on a catalogue: RML to an N-Triples file. No vocabulary matching.

List cells are split with pandas beforehand, which is faster than its own split function.
"""

import sys
import tempfile
from pathlib import Path

import morph_kgc
import pandas as pd

LISTS = {"authors": "person", "activities": "activity", "keywords": "keyword"}
BASE = "https://example.org/"


def triples_map(name: str, subject: str, kind: str, objects: dict[str, str]) -> str:
    pairs = "".join(
        f"; rml:predicateObjectMap [ rml:predicate <{BASE}{p}> ; rml:objectMap [ {o} ] ]"
        for p, o in objects.items()
    )
    source = f'rml:logicalSource [ rml:source "{work}/{name}.csv" ; rml:referenceFormulation rml:CSV ]'
    typed = f"; rml:class <{BASE}{kind}>" if kind else ""
    subjects = f'rml:subjectMap [ rml:template "{BASE}{subject}" {typed} ]'
    return f"[] a rml:TriplesMap ; {source} ; {subjects} {pairs} .\n"


with tempfile.TemporaryDirectory() as work:
    table = pd.read_csv(f"{sys.argv[1]}/catalogue.csv", dtype=str)
    table.drop(columns=list(LISTS)).to_csv(f"{work}/items.csv", index=False)
    literals = {c: f'rml:reference "{c}"' for c in ("title", "year", "description")}
    rml = "@prefix rml: <http://w3id.org/rml/> .\n"
    rml += triples_map(
        "items", "{id}", "Item", literals | {"publisher": f'rml:template "{BASE}p/{{publisher}}"'}
    )
    rml += triples_map("items", "p/{publisher}", "Publisher", {"name": 'rml:reference "publisher"'})
    for column, kind in LISTS.items():
        pairs = pd.DataFrame({"id": table["id"], "value": table[column].str.split("|")}).explode("value")
        pairs.to_csv(f"{work}/{column}.csv", index=False)
        rml += triples_map(column, "{id}", "", {kind: f'rml:template "{BASE}{kind}/{{value}}"'})
        rml += triples_map(column, f"{kind}/{{value}}", kind, {"name": 'rml:reference "value"'})
    Path(work, "mapping.ttl").write_text(rml)
    triples = morph_kgc.materialize_set(
        f"[CONFIGURATION]\nlogging_level=ERROR\n[S]\nmappings={work}/mapping.ttl"
    )
    Path(work, "graph.nt").write_text(" .\n".join(triples) + " .\n")
print(len(triples), "triples")
