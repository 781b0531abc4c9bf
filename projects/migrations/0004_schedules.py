"""A table of next runs takes the place of django-celery-beat's tables."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from kgportal.jobs.cron import upcoming

BEAT_TABLES = (
    "periodictask",
    "periodictasks",
    "clockedschedule",
    "crontabschedule",
    "intervalschedule",
    "solarschedule",
)


def plan_from_last_runs(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """So that a run which fell due during the upgrade, or still waits in the broker, is made up for."""
    for source in apps.get_model("ingest", "Source").objects.filter(enabled=True).exclude(schedule=""):
        last = source.runs.filter(scheduled=True).order_by("id").last()
        with suppress(ValueError):
            apps.get_model("projects", "Schedule").objects.create(
                source=source,
                basis=f"{source.schedule} {settings.TIME_ZONE}",
                next_run=next(upcoming(source.schedule, last and last.created)),
            )
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_jobs")]

    operations = [
        migrations.CreateModel(
            "Schedule",
            [
                (
                    "source",
                    models.OneToOneField(
                        "ingest.source", models.CASCADE, primary_key=True, related_name="+", serialize=False
                    ),
                ),
                (
                    "basis",
                    models.TextField(help_text="The cron line and the time zone that gave `next_run`."),
                ),
                ("next_run", models.DateTimeField()),
            ],
        ),
        migrations.RunPython(plan_from_last_runs),
        migrations.RunSQL([f"DROP TABLE IF EXISTS django_celery_beat_{table}" for table in BEAT_TABLES]),
        migrations.RunSQL(["DELETE FROM django_migrations WHERE app = 'django_celery_beat'"]),
    ]
