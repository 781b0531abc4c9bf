import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mappings", "0011_jobs"),
    ]

    operations = [
        migrations.AlterField(
            model_name="edgeentry",
            name="end_by",
            field=models.CharField(
                choices=[
                    ("entry", "A node of the same row"),
                    ("id", "A node found by its id"),
                    ("match", "A node found by its properties"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="edgeentry",
            name="start_by",
            field=models.CharField(
                choices=[
                    ("entry", "A node of the same row"),
                    ("id", "A node found by its id"),
                    ("match", "A node found by its properties"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="term",
            name="rule",
            field=models.ForeignKey(
                blank=True,
                help_text="The rule that applied.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="terms",
                to="mappings.rule",
            ),
        ),
        migrations.AlterField(
            model_name="term",
            name="uses",
            field=models.PositiveIntegerField(default=0, help_text="Published rows that hold it."),
        ),
    ]
