"""Drafts and subscriptions belong to sources, not to any dataset."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial"), ("ingest", "0021_datasets")]

    operations = [
        migrations.AlterField(
            "draft",
            "source",
            models.ForeignKey("ingest.source", models.SET_NULL, blank=True, null=True, related_name="drafts"),
        ),
        migrations.AlterField(
            "subscription",
            "source",
            models.ForeignKey("ingest.source", models.CASCADE, related_name="subscriptions"),
        ),
    ]
