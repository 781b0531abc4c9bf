import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import BaseCommand

from kgportal.errors import PortalError
from kgportal.serving import oxigraph


class Command(BaseCommand):
    help = "Rebuild the SPARQL index from the database and the landing files. It needs no running server."

    def handle(self, **options: Any) -> None:
        from exchange.sparql import upkeep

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
