"""The portal's whole job on very many people: reading the stored graph, comparing, and storing the groups."""

import argparse
import sys

from benchmarks.harness import scratch_folder, scratch_portal, show, timed

PROJECT = """
name: Crowd
types: {Person: {}}
properties: {born: {}, address: {}, city: {}, postcode: {}, occupation: {}}
"""
SOURCE = """
fetch: {file: people.parquet}
nodes:
  person:
    type: Person
    id: id
    name: name
    properties: {born: born, address: address, city: city, postcode: postcode, occupation: occupation}
"""
# Each is a process of its own, so that its peak memory is its own.
WRITE = """
import sys, pyarrow.parquet
from benchmarks.linkage.crowd import changed, crowd
people, share = crowd(int(sys.argv[1])), float(sys.argv[2])
pyarrow.parquet.write_table(changed(people, share) if share else people, sys.argv[3])
"""
COMPARE = """
import django; django.setup()
from django.utils import timezone
from kgportal.jobs import runner
from linkage.comparing import Comparisons
from linkage.models import Comparison, DuplicateGroup
job = runner.run(Comparisons(), runner.request(Comparison, topic="duplicates").pk)
assert not job.error, job.error
likely = DuplicateGroup.objects.likely()
print(f"{likely.count():,} likely groups, {likely.filter(found__gte=job.started).count():,} new")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    size = parser.parse_args().records
    with scratch_folder() as folder:
        (folder / "sources").mkdir()
        (folder / "project.yaml").write_text(PROJECT)
        (folder / "sources" / "people.yaml").write_text(SOURCE)
        (folder / "people.parquet").touch()
        with scratch_portal(folder) as portal:
            settings = portal.env | {"DJANGO_SETTINGS_MODULE": "kgportal.settings"}
            for title, share in (("The first comparison", 0), ("After a run that changes 1%", 0.01)):
                timed([sys.executable, "-c", WRITE, size, share, folder / "people.parquet"], settings)
                portal.run("ingest")
                portal.run("reindex", "--search")
                took = timed([sys.executable, "-c", COMPARE], settings)
                show(title, took, f"processor {took.processor:.1f} s; {took.output.strip()}")


if __name__ == "__main__":
    main()
