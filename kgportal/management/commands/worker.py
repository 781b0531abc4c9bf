from typing import Any

from django.core.management import BaseCommand

from kgportal.management.standalone import run_alone
from kgportal.models import Process
from kgportal.monitoring.startup_checks import check_settings
from kgportal.serving import services


class Command(BaseCommand):
    help = "Run the workers alone, for a portal that is served elsewhere."

    def handle(self, **options: Any) -> None:
        check_settings()
        kinds = [Process.Kind.LONG, Process.Kind.QUICK]
        run_alone(services.workers(), kinds, "The workers are starting. Press Ctrl-C to stop them.")
