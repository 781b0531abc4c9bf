from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mappings", "0010_replaced_concepts"),
    ]

    operations = [
        migrations.CreateModel(
            name="Scoring",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "worker",
                    models.CharField(
                        blank=True, help_text="The host and process that has it.", max_length=300
                    ),
                ),
                ("heartbeat", models.DateTimeField(blank=True, null=True)),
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
                    "attempt",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Only the latest attempt may write."
                    ),
                ),
                ("started", models.DateTimeField(blank=True, null=True)),
                ("finished", models.DateTimeField(blank=True, null=True)),
                (
                    "message",
                    models.TextField(
                        blank=True, help_text="What it is doing, what it did, or why it failed."
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "worker",
                    models.CharField(
                        blank=True, help_text="The host and process that has it.", max_length=300
                    ),
                ),
                ("heartbeat", models.DateTimeField(blank=True, null=True)),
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
                    "attempt",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Only the latest attempt may write."
                    ),
                ),
                ("started", models.DateTimeField(blank=True, null=True)),
                ("finished", models.DateTimeField(blank=True, null=True)),
                (
                    "message",
                    models.TextField(
                        blank=True, help_text="What it is doing, what it did, or why it failed."
                    ),
                ),
                ("model", models.TextField()),
                (
                    "machine",
                    models.TextField(blank=True, help_text="Whose disk gets them. Empty if all share one."),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("model", "machine"), name="one_embedding_job")
                ],
            },
        ),
    ]
