"""Settings under which a run's owner waits until a second worker has taken a batch, however slow that is."""

from kgportal.settings import *  # noqa: F403

CELERY_IMPORTS = ["tests.kgportal.slow_tasks", "tests.operating.patient_owner"]
