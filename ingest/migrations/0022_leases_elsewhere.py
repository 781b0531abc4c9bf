from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ingest", "0021_datasets")]

    operations = [
        migrations.DeleteModel("Turn"),
        migrations.AlterField(
            "nodeoverride", "state", models.JSONField(help_text="See ingest.graph.overrides.")
        ),
    ]
