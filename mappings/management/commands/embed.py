from typing import Any

from django.core.management.base import BaseCommand

from kgportal.management.status_line import status_line


class Command(BaseCommand):
    help = "Download the embedding model, and compute the vectors that suggestions still lack."

    def handle(self, *args: Any, **options: Any) -> None:
        from mappings.suggestions.embedding_jobs import compute, read_queue

        with status_line() as show:
            count = compute(show)
            read_queue(show)
        self.stdout.write(f"Computed the vectors of {count:,} labels.")
