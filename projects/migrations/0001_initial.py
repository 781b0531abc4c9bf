"""Declares the tables that ingest's migration 0019 hands over."""

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("exchange", "0001_initial"),
        ("ingest", "0019_moved_and_renamed_models"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Bronze",
                    fields=[
                        (
                            "run",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                related_name="+",
                                serialize=False,
                                to="ingest.run",
                            ),
                        ),
                        ("asked", models.DateTimeField(default=django.utils.timezone.now)),
                        (
                            "file",
                            models.TextField(
                                blank=True, help_text="Its Parquet file in the portal's storage, once made."
                            ),
                        ),
                        ("error", models.TextField(blank=True)),
                        ("rows", models.PositiveIntegerField(default=0)),
                        (
                            "filtered",
                            models.PositiveIntegerField(default=0, help_text="Records that gave nothing."),
                        ),
                        ("duplicates", models.PositiveIntegerField(default=0)),
                    ],
                ),
                migrations.CreateModel(
                    name="Measurement",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("time", models.DateTimeField(default=django.utils.timezone.now)),
                        (
                            "backlog",
                            models.PositiveIntegerField(
                                help_text="Candidates in use, and values that link to nothing."
                            ),
                        ),
                        (
                            "coverage",
                            models.JSONField(
                                help_text="Matched values and all values, by the id of their source."
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["id"],
                    },
                ),
                migrations.CreateModel(
                    name="PipelineRun",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("created", models.DateTimeField(auto_now_add=True)),
                        ("selection", models.JSONField(blank=True, default=dict)),
                        (
                            "force",
                            models.BooleanField(default=False, help_text="Whether unchanged steps run too."),
                        ),
                        (
                            "command",
                            models.CharField(
                                blank=True,
                                help_text="The host and process of the command that runs its steps, if any.",
                                max_length=300,
                            ),
                        ),
                        (
                            "user",
                            models.ForeignKey(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["-id"],
                    },
                ),
                migrations.CreateModel(
                    name="Step",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "status",
                            models.CharField(
                                choices=[
                                    ("waiting", "waiting for other steps"),
                                    ("queued", "Queued"),
                                    ("running", "Running"),
                                    ("succeeded", "Succeeded"),
                                    ("skipped", "skipped, since nothing changed"),
                                    ("failed", "Failed"),
                                    ("blocked", "not run, since a step before it failed"),
                                    ("cancelled", "Cancelled"),
                                ],
                                db_index=True,
                                default="queued",
                                max_length=10,
                            ),
                        ),
                        (
                            "message",
                            models.TextField(
                                blank=True, help_text="What it is doing, what it did, or why it failed."
                            ),
                        ),
                        ("started", models.DateTimeField(blank=True, null=True)),
                        ("finished", models.DateTimeField(blank=True, null=True)),
                        (
                            "worker",
                            models.CharField(
                                blank=True, help_text="The host and process that has it.", max_length=300
                            ),
                        ),
                        ("heartbeat", models.DateTimeField(blank=True, null=True)),
                        (
                            "name",
                            models.CharField(
                                db_index=True,
                                help_text="Its layer, a dot, and a source or format.",
                                max_length=220,
                            ),
                        ),
                        (
                            "needs",
                            models.JSONField(
                                blank=True, default=list, help_text="The steps of its run that it waits for."
                            ),
                        ),
                        (
                            "result",
                            models.JSONField(
                                blank=True, default=dict, help_text="What later steps take from it."
                            ),
                        ),
                        (
                            "export",
                            models.ForeignKey(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="exchange.export",
                            ),
                        ),
                        (
                            "pipeline_run",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="steps",
                                to="projects.pipelinerun",
                            ),
                        ),
                        (
                            "run",
                            models.ForeignKey(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="ingest.run",
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["id"],
                    },
                ),
                migrations.CreateModel(
                    name="Subscription",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "channel",
                            models.CharField(
                                choices=[("email", "E-mail"), ("webhook", "Webhook")], max_length=10
                            ),
                        ),
                        (
                            "address",
                            models.CharField(
                                help_text="A webhook's may be `$NAME`, for a variable.", max_length=500
                            ),
                        ),
                        ("events", models.JSONField()),
                        (
                            "since",
                            models.DateTimeField(
                                default=django.utils.timezone.now,
                                help_text="Runs that ended earlier are not told of.",
                            ),
                        ),
                        (
                            "source",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="subscriptions",
                                to="ingest.source",
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["id"],
                    },
                ),
                migrations.CreateModel(
                    name="Notice",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "event",
                            models.CharField(
                                choices=[
                                    ("failed", "A run fails"),
                                    ("held", "A run is held for confirmation"),
                                    ("candidates", "A run brings new candidates"),
                                ],
                                max_length=10,
                            ),
                        ),
                        ("content", models.JSONField(help_text="What it says, as of the event.")),
                        ("attempts", models.PositiveSmallIntegerField(default=0)),
                        ("tried", models.DateTimeField(blank=True, null=True)),
                        ("sent", models.DateTimeField(blank=True, null=True)),
                        ("error", models.TextField(blank=True, help_text="Why the latest attempt failed.")),
                        (
                            "run",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="notices",
                                to="ingest.run",
                            ),
                        ),
                        (
                            "subscription",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="notices",
                                to="projects.subscription",
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["-id"],
                    },
                ),
                migrations.CreateModel(
                    name="Draft",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("name", models.CharField(max_length=200)),
                        (
                            "text",
                            models.TextField(
                                default="{}", help_text="The definition, as JSON. It need not be valid."
                            ),
                        ),
                        (
                            "base",
                            models.TextField(
                                default="{}", help_text="The source's definition when the draft began."
                            ),
                        ),
                        (
                            "additions",
                            models.JSONField(default=dict, help_text="What saving will add to the schema."),
                        ),
                        (
                            "proposed",
                            models.BooleanField(
                                default=True, help_text="Whether the mapping is still the wizard's own."
                            ),
                        ),
                        (
                            "remarks",
                            models.JSONField(
                                blank=True, default=list, help_text="What a conversion had to say."
                            ),
                        ),
                        (
                            "landing",
                            models.JSONField(
                                blank=True, help_text="The files that previews read.", null=True
                            ),
                        ),
                        (
                            "profile",
                            models.JSONField(
                                blank=True, help_text="Of their columns, as they are now read.", null=True
                            ),
                        ),
                        (
                            "revision",
                            models.PositiveIntegerField(
                                default=0, help_text="Tells a form from an outdated tab."
                            ),
                        ),
                        ("updated", models.DateTimeField(auto_now=True)),
                        (
                            "source",
                            models.ForeignKey(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="drafts",
                                to="ingest.source",
                            ),
                        ),
                        (
                            "user",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="drafts",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["-updated"],
                        "constraints": [
                            models.UniqueConstraint(fields=("user", "source"), name="one_draft_per_editor")
                        ],
                    },
                ),
                migrations.AddConstraint(
                    model_name="subscription",
                    constraint=models.UniqueConstraint(fields=("source", "address"), name="subscribed_once"),
                ),
                migrations.AddConstraint(
                    model_name="notice",
                    constraint=models.UniqueConstraint(
                        fields=("run", "subscription", "event"), name="noticed_once"
                    ),
                ),
            ]
        )
    ]
