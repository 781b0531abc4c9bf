"""Settings for a served portal whose workers stop at `gates`, and which looks for lost runs every second."""

from kgportal.settings import *  # noqa: F403
from kgportal.settings import CELERY_BEAT_SCHEDULE

CELERY_BEAT_SCHEDULE["sweep"]["schedule"] = 1
CELERY_IMPORTS = ["tests.ingest.faults.gates"]
