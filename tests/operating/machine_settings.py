"""Settings under which a run waits until a second worker has written its parts, however slow that is."""

from kgportal.settings import *  # noqa: F403

CELERY_IMPORTS = ["tests.kgportal.slow_tasks", "tests.operating.patient_owner"]
