"""For benchmarks that call the portal's functions and pages in their own process."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.management import call_command
from django.test import Client

from benchmarks.harness import latencies, scratch_folder, show
from kgportal import garbage


@contextmanager
def signed_in(home: Path | None = None) -> Iterator[Client]:
    """Set Django up in this home or a scratch one, and give the client of its one account, a curator."""
    with scratch_folder() as scratch:
        os.environ.update(KGPORTAL_HOME=str(home or scratch), DJANGO_SETTINGS_MODULE="kgportal.settings")
        os.environ.setdefault("KGPORTAL_EMBEDDING_MODEL", "off")
        django.setup()
        call_command("migrate", verbosity=0)
        from kgportal.models import User

        client = Client(headers={"Host": "localhost"})
        user, _ = User.objects.get_or_create(username="benchmark", role="curator")
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        garbage.freeze()  # As every command does.
        yield client


def get(client: Client, address: str) -> None:
    response = client.get(address)
    assert response.status_code == 200, address
    response.getvalue()


def measure(title: str, *actions: Callable[[], object]) -> None:
    seconds = []
    for action in actions:
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    show(title, latencies(seconds) if len(seconds) > 1 else f"{seconds[0]:7.2f} s")
