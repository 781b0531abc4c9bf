"""One look at every part of the portal. A part that is down is reported, and never fails the look."""

import shutil
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

from django.conf import settings
from django.db import connection
from django.db.models import Count
from django.template.defaultfilters import filesizeformat

from exchange.triplestore import lag
from ingest.models import Run
from ingest.store.damage import missing_files, reported
from kgportal import __version__, files
from kgportal.celery import LONG, QUICK, app
from kgportal.errors import PortalError
from kgportal.jobs import runner
from kgportal.models import Process
from kgportal.models.jobs import BaseJob
from kgportal.monitoring.logs import without_secrets
from mappings.suggestions.model_status import model_status

LOW_DISK = 1 << 30
WITHOUT = {
    Process.Kind.LONG: "No worker takes long tasks, so runs and exports wait. Run: kgportal worker",
    Process.Kind.QUICK: "No worker takes quick tasks, so the indexes fall behind. Run: kgportal worker",
    Process.Kind.SCHEDULER: "No scheduler runs, so schedules and the indexes stand still. "
    "Run: kgportal serve --only scheduler",
}


class Store(NamedTuple):
    key: str
    label: str
    detail: str
    error: str = ""


@dataclass(frozen=True)
class StatusReport:
    stores: list[Store]
    processes: list[Process]
    queues: dict[str, int]
    """The tasks that wait in each queue. Empty if the broker is down."""
    runs: Counter[str]
    jobs: dict[str, list[BaseJob]]
    """Those that are queued or running, by kind."""
    sparql: lag.Lag
    free_bytes: int
    lost_parts: list[str]

    @classmethod
    def now(cls) -> Self:
        broker, queues = _broker()
        storage, lost_parts = _files()
        sparql = lag.measure()
        return cls(
            [_database(), broker, storage, _sparql(sparql)],
            list(Process.objects.all()),
            queues,
            Counter(dict(Run.objects.order_by().values_list("status").annotate(Count("id")))),
            runner.active_jobs(),
            sparql,
            shutil.disk_usage(settings.KGPORTAL_HOME).free,
            lost_parts,
        )

    @property
    def alive(self) -> Counter[str]:
        return Counter(process.kind for process in self.processes if process.alive)

    @property
    def model(self) -> tuple[str, str]:
        """The portal works without the embedding model, so its state is none of the `problems`."""
        state, detail = model_status()
        return state, without_secrets(detail)

    @property
    def problems(self) -> list[str]:
        found = [f"{store.label}: {store.error}" for store in self.stores if store.error]
        found += self.lost_parts
        found += [message for kind, message in WITHOUT.items() if not self.alive[kind]]
        if self.alive[Process.Kind.SCHEDULER] > 1:
            found.append("More than one scheduler runs, so tasks are sent twice. Stop all but one.")
        if any(process.alive and process.version != __version__ for process in self.processes):
            found.append(f"Not every process has version {__version__}. Upgrade and restart them together.")
        if self.free_bytes < LOW_DISK:
            found.append(f"The home folder's disk has only {filesizeformat(self.free_bytes)} free.")
        return found


def _database() -> Store:
    size = {
        "postgresql": "SELECT pg_database_size(current_database())",
        "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    }
    with connection.cursor() as cursor:
        cursor.execute(size[connection.vendor])
        return Store(
            "database", "Database", f"{connection.display_name}, {filesizeformat(*cursor.fetchone())}"
        )


def _broker() -> tuple[Store, dict[str, int]]:
    with app.connection_for_read(connect_timeout=3) as broker:
        name = {"redis": "Redis", "amqp": "RabbitMQ", "sql": "SQLite"}.get(broker.transport.driver_type, "")
        store = Store("broker", "Task queue", name)
        try:
            broker.ensure_connection(max_retries=0)
            queues = {each: app.amqp.queues[each](broker.default_channel) for each in (LONG, QUICK)}
            return store, {each: queue.queue_declare().message_count for each, queue in queues.items()}
        except Exception as error:  # Each transport has errors of its own.
            return store._replace(error=without_secrets(f"The broker does not answer: {error}")), {}


def _files() -> tuple[Store, list[str]]:
    store = Store("files", "Files", files.place_of())
    try:
        return store, reported(missing_files())
    except (OSError, PortalError) as error:
        return store._replace(error=without_secrets(str(error))), []


def _sparql(sparql: lag.Lag) -> Store:
    where = without_secrets(settings.KGPORTAL_OXIGRAPH_URL) or "on this machine"
    error = "Oxigraph does not answer." if sparql.state == "down" else sparql.error
    return Store("sparql", "SPARQL store", f"Oxigraph, {where}", error)
