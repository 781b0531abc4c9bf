"""Ingest ten times as many rows, as CSV, JSON Lines and XML, and see how time and memory grow."""

import argparse
import csv
import json
from pathlib import Path
from xml.sax.saxutils import escape

from benchmarks.harness import Portal, Timing, make_catalogue, scratch_folder, scratch_portal, show

FORMATS = ("csv", "jsonl", "xml")


def convert(catalogue: Path, format: str) -> None:
    """Write the catalogue's rows in another format, and point its source at them."""
    source = catalogue / "sources" / "catalogue.yaml"
    mapping = source.read_text().partition("nodes:")[2]
    read = "read: {records: /items/item}\n" if format == "xml" else ""
    source.write_text(f"fetch: {{file: catalogue.{format}}}\n{read}nodes:{mapping}")
    if format == "csv":
        return
    with (catalogue / "catalogue.csv").open() as table, (catalogue / f"catalogue.{format}").open("w") as out:
        if format == "jsonl":
            out.writelines(json.dumps(row) + "\n" for row in csv.DictReader(table))
            return
        out.write("<items>\n")
        for row in csv.DictReader(table):
            cells = "".join(f"<{name}>{escape(text)}</{name}>" for name, text in row.items())
            out.write(f"<item>{cells}</item>\n")
        out.write("</items>\n")


def afterwards(portal: Portal, catalogue: Path, rows: int, first: Timing, export: Timing) -> None:
    timings = {"export csv": export, "export parquet": portal.export("parquet")}
    make_catalogue(catalogue, rows, "--changed", 0.01)
    timings["Again, 1% of rows changed"] = portal.run("ingest")
    portal.check(catalogue)
    for title, timing in timings.items():
        show(f"  {title}", timing, f"{timing.seconds / first.seconds:.2f} × the ingestion")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    options = parser.parse_args()
    with scratch_folder() as folder:
        small = make_catalogue(folder / "small", options.rows // 10)
        large = make_catalogue(folder / "large", options.rows)
        # CSV comes last, since its re-run changes the catalogue.
        for format in sorted(options.formats, reverse=True):
            convert(small, format)
            convert(large, format)
            with scratch_portal(small) as portal:
                tenth = portal.run("ingest")
                portal.check(small)
            show(f"{options.rows // 10:,} rows, {format}", tenth)
            with scratch_portal(large) as portal:
                whole = portal.run("ingest")
                export = portal.check(large)
                show(
                    f"{options.rows:,} rows, {format}",
                    whole,
                    f"{whole.seconds / tenth.seconds:.1f} × a tenth",
                )
                if format == "csv":
                    afterwards(portal, large, options.rows, whole, export)


if __name__ == "__main__":
    main()
