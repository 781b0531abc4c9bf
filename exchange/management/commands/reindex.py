import subprocess
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import BaseCommand

from exchange.models.rdf import SparqlState
from kgportal.errors import PortalError
from kgportal.serving import oxigraph


class Command(BaseCommand):
    help = "Rebuild the SPARQL index from the database and the landing files. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument(
            "--sources", action="store_true", help="from now on, load the sources' graphs however large"
        )
        choice.add_argument(
            "--search", action="store_true", help="only bring the search index up to date, as a worker would"
        )

    def handle(self, *, sources: bool, search: bool, **options: Any) -> None:
        if search:
            self._update_search()
        else:
            self._rebuild_sparql(sources)

    def _update_search(self) -> None:
        from ingest.graph.index import totals, upkeep

        upkeep.catch_up()
        totals.count_edges()
        self.stdout.write("The search index is up to date.")

    def _rebuild_sparql(self, sources: bool) -> None:
        from exchange.sparql import upkeep

        if sources:
            SparqlState.objects.filter(pk=SparqlState.get().pk).update(sources_wanted=True)
        with _store():
            upkeep.rebuild()
        self.stdout.write("The SPARQL index is rebuilt.")


@contextmanager
def _store() -> Iterator[None]:
    """The portal's store, started for the time being if no `serve` has it."""
    from exchange.triplestore import lag

    with oxigraph.hosting() as services:
        if not services:
            yield
            return
        [service] = services
        assert service.log is not None
        with service.log.open("a") as log, subprocess.Popen(service.command, stderr=log) as server:
            try:
                while lag.measure().state == "down":
                    if server.poll() is not None:
                        raise PortalError(f"The SPARQL store does not start. See {service.log}.")
                    time.sleep(0.1)
                yield
            finally:
                server.terminate()
