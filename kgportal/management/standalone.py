from django.db import connections

from kgportal.models import Process
from kgportal.monitoring.processes import present
from kgportal.serving.services import prepare_queues
from kgportal.serving.supervisor import Service, supervise


def run_alone(services: list[Service], kinds: list[Process.Kind], greeting: str) -> None:
    """Supervise services that need no web server, until a signal ends them."""
    prepare_queues()
    connections.close_all()
    with present(kinds):
        supervise(services, ready=lambda: True, announce=lambda: print(greeting, flush=True))
