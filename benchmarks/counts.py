"""Count the nodes, edges and candidates of a CSV export, in the shape of `expected.json`."""

import json
import sys

import duckdb

_READ = "read_csv(?, header = true, all_varchar = true, quote = '\"', escape = '\"')"
_KIND = "CASE WHEN label = 'Concept' AND (properties->'candidate')::BOOL THEN 'candidates' ELSE label END"


def count(what: str, file: str) -> dict[str, int]:
    return dict(duckdb.execute(f"SELECT {what}, count(*) FROM {_READ} GROUP BY 1", [file]).fetchall())


if __name__ == "__main__":
    duckdb.execute("SET enable_progress_bar = false")
    nodes, edges = count(_KIND, f"{sys.argv[1]}/nodes.csv"), count("relation", f"{sys.argv[1]}/edges.csv")
    del nodes["Concept"]
    print(json.dumps({"candidates": nodes.pop("candidates"), "nodes": nodes, "edges": edges}))
