from itertools import islice
from typing import Any

from django.db import migrations, models


def move_stale_nodes(apps: Any, schema_editor: Any) -> None:
    nodes = apps.get_model("ingest", "StaleNode").objects.order_by("node").values_list("node", flat=True)
    waiting = iter(list(nodes.distinct()))
    while ids := list(islice(waiting, 10_000)):
        apps.get_model("ingest", "GraphChange").objects.create(
            kind="nodes", keys=ids, size=len(ids), search=True
        )


class Migration(migrations.Migration):
    dependencies = [("ingest", "0023_parts")]

    operations = [
        migrations.CreateModel(
            name="GraphChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("run", "Run"),
                            ("nodes", "Nodes"),
                            ("values", "Only the values of nodes"),
                            ("terms", "Terms"),
                            ("concepts", "Concepts"),
                            ("decision", "Decision"),
                            ("submission", "Submission"),
                            ("graph", "Deleted graph"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "owner",
                    models.BigIntegerField(
                        help_text="The source, vocabulary, submission or named graph.", null=True
                    ),
                ),
                ("keys", models.JSONField(help_text="What changed; null if anything may have.", null=True)),
                ("size", models.PositiveIntegerField(default=0, help_text="How many nodes it names.")),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("search", models.BooleanField(default=False)),
                ("sparql", models.BooleanField(default=False)),
                ("coverage", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("search", True)), fields=["id"], name="change_for_search"
                    ),
                    models.Index(
                        condition=models.Q(("sparql", True)), fields=["id"], name="change_for_sparql"
                    ),
                ]
            },
        ),
        migrations.RunPython(move_stale_nodes),
        migrations.DeleteModel("StaleNode"),
    ]
