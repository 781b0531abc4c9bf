from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, call_command

import ingest

FOLDER = Path(ingest.__file__).parent / "demo"


class Command(BaseCommand):
    help = "Load and ingest a small invented project. What was decided or edited in it stays."

    def handle(self, **options: Any) -> None:
        call_command("load", FOLDER, stdout=self.stdout)
        # The tools come first, so that the courses' edges to them need not wait.
        call_command("ingest", "tools", "courses", stdout=self.stdout)
