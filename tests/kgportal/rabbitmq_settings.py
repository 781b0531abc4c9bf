"""Settings for a served portal with no schedule, so that no sweep makes up for a lost message."""

from kgportal.settings import *  # noqa: F403

CELERY_BEAT_SCHEDULE = {}
CELERY_IMPORTS = ["tests.kgportal.rabbitmq_tasks"]
