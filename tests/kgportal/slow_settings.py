"""Settings for a served portal whose workers also know `tests.kgportal.slow_tasks`."""

from kgportal.settings import *  # noqa: F403

CELERY_IMPORTS = ["tests.kgportal.slow_tasks"]
