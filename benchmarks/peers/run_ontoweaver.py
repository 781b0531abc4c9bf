"""OntoWeaver on a catalogue: extract and fuse, in memory. No vocabulary matching and no output files."""

import logging
import sys

import ontoweaver
import pandas as pd


def split(column: str, to_object: str, relation: str) -> dict:
    return {"split": {"column": column, "separator": r"\|", "to_object": to_object, "via_relation": relation}}


MAPPING = {
    "row": {"map": {"column": "id", "to_subject": "item"}},
    "transformers": [
        {"map": {"column": "publisher", "to_object": "publisher", "via_relation": "published_by"}},
        split("authors", "person", "author"),
        split("activities", "activity", "has_activity"),
        split("keywords", "keyword", "has_keyword"),
        *(
            {"map": {"column": c, "to_property": c, "for_object": "item"}}
            for c in ("title", "year", "description")
        ),
    ],
}

logging.disable(logging.WARNING)
table = pd.read_csv(f"{sys.argv[1]}/catalogue.csv", dtype=str)
nodes, edges = ontoweaver.extract_table(table, MAPPING, affix="none")
nodes, edges = ontoweaver.fusion.reconciliate(
    ontoweaver.ow2bc(nodes), ontoweaver.ow2bc(edges), reconciliate_sep="|"
)
print(len(nodes), "nodes", len(edges), "edges")
