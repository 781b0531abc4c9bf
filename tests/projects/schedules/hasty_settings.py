"""Settings for a served portal that looks for due sources and for waiting jobs every two seconds."""

from kgportal.settings import *  # noqa: F403
from kgportal.settings import CELERY_BEAT_SCHEDULE

CELERY_BEAT_SCHEDULE["start-scheduled-runs"]["schedule"] = CELERY_BEAT_SCHEDULE["sweep"]["schedule"] = 2
