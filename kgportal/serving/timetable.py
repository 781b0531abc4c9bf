"""The tasks that the scheduler sends."""

from datetime import timedelta

from celery.schedules import crontab

TIMETABLE = {
    "tidy-up": {"task": "kgportal.tasks.tidy_up", "schedule": timedelta(days=1)},
    "sweep": {"task": "projects.tasks.sweep", "schedule": timedelta(seconds=30)},
    "check-origins": {"task": "vocabularies.origins.tasks.check_due", "schedule": timedelta(minutes=10)},
    "check-packages": {
        "task": "vocabularies.ready_made.tasks.check_packages",
        "schedule": timedelta(minutes=10),
    },
    "start-scheduled-runs": {"task": "projects.schedules.tasks.tick", "schedule": crontab()},
    "send-notices": {"task": "projects.notices.tasks.send_overdue_notices", "schedule": timedelta(minutes=5)},
    "prune-landing": {"task": "projects.retention.tasks.prune", "schedule": crontab(minute=40, hour=3)},
}
