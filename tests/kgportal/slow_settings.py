"""Settings for a served portal whose workers also know `tests.kgportal.slow_tasks`."""

from kgportal.settings import *  # noqa: F403
from kgportal.settings import KGPORTAL_HOME

CELERY_BEAT_SCHEDULE = {
    "touch": {
        "task": "tests.kgportal.slow_tasks.touch",
        "schedule": 2,
        "args": [str(KGPORTAL_HOME / "scheduled")],
    }
}
CELERY_IMPORTS = ["tests.kgportal.slow_tasks"]
