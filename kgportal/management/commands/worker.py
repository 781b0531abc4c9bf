from typing import Any

from django.core.management import BaseCommand
from django.db import connections

from kgportal.serving import services
from kgportal.serving.supervisor import supervise


class Command(BaseCommand):
    help = "Run the workers alone, for a portal that is served elsewhere."

    def handle(self, **options: Any) -> None:
        services.prepare_queues()
        connections.close_all()
        supervise(
            services.workers(),
            ready=lambda: True,
            announce=lambda: print("The workers are starting. Press Ctrl-C to stop them.", flush=True),
        )
