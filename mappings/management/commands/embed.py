from typing import Any

from django.core.management.base import BaseCommand


class Command(BaseCommand):
    help = "Download the embedding model, and compute the vectors that suggestions still lack."

    def handle(self, *args: Any, **options: Any) -> None:
        from mappings.suggestions.embedding_jobs import compute

        self.stdout.write(f"Computed the vectors of {compute(progress=True):,} labels.")
