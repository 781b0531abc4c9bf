from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("kgportal", "0006_consent_and_token_forms"),
    ]

    operations = [
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "worker",
                    models.CharField(
                        blank=True, help_text="The host and process that has it.", max_length=300
                    ),
                ),
                ("heartbeat", models.DateTimeField(blank=True, null=True)),
                ("name", models.CharField(max_length=20, primary_key=True, serialize=False)),
                (
                    "token",
                    models.UUIDField(
                        blank=True, help_text="New each time it is taken. Null while free.", null=True
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
