"""The Celery app. A `tasks` module imports it and uses `@app.task`.

Tasks go to the `LONG` queue unless they declare `queue=QUICK`. Each queue has its own worker, so a
quick task never waits behind an ingestion.
"""

import os
from pathlib import Path

from celery import Celery
from django.apps import apps
from kombu.transport import TRANSPORT_ALIASES

from kgportal import APPS

LONG = "long"
QUICK = "quick"

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kgportal.settings")
# Django's checks would load every view into every worker.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
# The scheme of the broker's address outranks the setting that names a transport.
TRANSPORT_ALIASES["sqla"] = "kgportal.serving.sqlite_broker:Transport"
TRANSPORT_ALIASES["redis"] = TRANSPORT_ALIASES["rediss"] = "kgportal.serving.redis_broker:Transport"

app = Celery("kgportal", task_default_queue=LONG)
app.config_from_object("django.conf:settings", namespace="CELERY")


def _packages_with_tasks() -> list[str]:
    folders = [Path(apps.get_app_config(name).path) for name in APPS]
    return [
        ".".join(file.relative_to(each.parent).parts[:-1])
        for each in folders
        for file in each.rglob("tasks.py")
    ]


app.autodiscover_tasks(_packages_with_tasks)
