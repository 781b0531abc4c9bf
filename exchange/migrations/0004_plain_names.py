from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("exchange", "0003_jobs")]

    operations = [
        migrations.RenameModel("Line", "TransferLine"),
        migrations.RenameModel("TiedLiteral", "TermLiteral"),
        migrations.RenameField("submission", "ties", "predicates"),
        migrations.RenameField("submission", "tied_by", "staged_by"),
        migrations.RenameField("sparqlstate", "reflects", "stamp"),
        migrations.RenameField("sparqlstate", "seal", "generation"),
        migrations.AlterField(
            "delivery", "sent", models.JSONField(default=dict, help_text="An `ItemState`.")
        ),
    ]
