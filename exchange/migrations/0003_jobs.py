from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("exchange", "0002_dataset_of_graph"),
    ]

    operations = [
        migrations.AddField(
            model_name="export",
            name="attempt",
            field=models.PositiveSmallIntegerField(default=0, help_text="Only the latest attempt may write."),
        ),
        migrations.AddField(
            model_name="transfer",
            name="attempt",
            field=models.PositiveSmallIntegerField(default=0, help_text="Only the latest attempt may write."),
        ),
    ]
