from typing import Any

from django.core.management import BaseCommand
from django.db import connections

from kgportal.models import Process
from kgportal.monitoring.processes import present
from kgportal.monitoring.startup_checks import check_settings
from kgportal.serving import services
from kgportal.serving.supervisor import supervise


class Command(BaseCommand):
    help = "Run the workers alone, for a portal that is served elsewhere."

    def handle(self, **options: Any) -> None:
        check_settings()
        services.prepare_queues()
        connections.close_all()
        with present([Process.Kind.LONG, Process.Kind.QUICK]):
            supervise(
                services.workers(),
                ready=lambda: True,
                announce=lambda: print("The workers are starting. Press Ctrl-C to stop them.", flush=True),
            )
