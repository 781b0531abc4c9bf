"""Declares the tables that ingest's migration 0019 hands over."""

import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0019_moved_and_renamed_models"),
        ("mappings", "0009_typographic_keys"),
        ("vocabularies", "0006_deprecated_index"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="CachedContext",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("url", models.CharField(max_length=600, unique=True)),
                        ("location", models.TextField(help_text="Where redirects and links led.")),
                        ("text", models.TextField()),
                        ("fetched", models.DateTimeField()),
                    ],
                ),
                migrations.CreateModel(
                    name="SparqlChange",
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
                                    ("terms", "Terms"),
                                    ("concepts", "Concepts"),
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
                        (
                            "keys",
                            models.JSONField(help_text="What changed; null if anything may have.", null=True),
                        ),
                        ("created", models.DateTimeField(auto_now_add=True)),
                    ],
                ),
                migrations.CreateModel(
                    name="Target",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "name",
                            models.SlugField(
                                help_text="Letters, digits, hyphens, underscores.",
                                max_length=100,
                                unique=True,
                            ),
                        ),
                        (
                            "url",
                            models.CharField(
                                help_text="Of its API, without /api at the end.",
                                max_length=500,
                                verbose_name="address",
                            ),
                        ),
                        (
                            "username",
                            models.CharField(
                                blank=True,
                                help_text="The account that pushes. Importing needs none.",
                                max_length=150,
                            ),
                        ),
                        (
                            "password_env",
                            models.CharField(
                                blank=True,
                                help_text="The name of the environment variable that holds the password, not the password.",
                                max_length=100,
                                verbose_name="password variable",
                            ),
                        ),
                        (
                            "trusted",
                            models.BooleanField(
                                default=False, editable=False, help_text="The operator entered it."
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["name"],
                    },
                ),
                migrations.CreateModel(
                    name="Export",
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
                        ("format", models.CharField(max_length=20)),
                        (
                            "candidates",
                            models.BooleanField(
                                default=True, help_text="Whether undecided candidates are included."
                            ),
                        ),
                        ("created", models.DateTimeField(auto_now_add=True)),
                        (
                            "file",
                            models.TextField(blank=True, help_text="Its zip file in the portal's storage."),
                        ),
                        (
                            "size",
                            models.PositiveBigIntegerField(default=0, help_text="Of the zip file, in bytes."),
                        ),
                        ("manifest", models.JSONField(blank=True, null=True)),
                        (
                            "state",
                            models.CharField(
                                blank=True, help_text="A digest of all that it was made from.", max_length=32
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
                    name="NamedGraph",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("iri", models.CharField(max_length=600, unique=True, verbose_name="IRI")),
                        ("description", models.TextField(blank=True)),
                        (
                            "resolves_literals",
                            models.BooleanField(
                                default=False,
                                help_text="Literals of concept properties go through value tables and become candidates.",
                            ),
                        ),
                        (
                            "shapes",
                            models.TextField(
                                blank=True, help_text="SHACL shapes that submissions must meet, as Turtle."
                            ),
                        ),
                        (
                            "size",
                            models.PositiveBigIntegerField(
                                default=0, help_text="Distinct triples, provenance included."
                            ),
                        ),
                        ("created", models.DateTimeField(auto_now_add=True)),
                        (
                            "source",
                            models.OneToOneField(
                                help_text="It has the graph's runs and fields.",
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="named_graph",
                                to="ingest.source",
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["iri"],
                    },
                ),
                migrations.CreateModel(
                    name="SparqlState",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "seal",
                            models.TextField(
                                blank=True,
                                help_text="A store that lacks this mark is not the one described here.",
                            ),
                        ),
                        (
                            "reflects",
                            models.JSONField(
                                default=dict, help_text="The schema, runs and vocabularies that it shows."
                            ),
                        ),
                        ("error", models.TextField(blank=True, help_text="Why the last update failed.")),
                        ("failed", models.DateTimeField(blank=True, null=True)),
                    ],
                    options={
                        "constraints": [
                            models.CheckConstraint(condition=models.Q(("id", 1)), name="one_sparql_state")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Submission",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("uuid", models.UUIDField(default=uuid.uuid4, unique=True)),
                        ("name", models.TextField()),
                        ("format", models.CharField(max_length=20)),
                        (
                            "checksum",
                            models.CharField(
                                help_text="Of the N-Triples, which need no remote context.", max_length=32
                            ),
                        ),
                        ("triples", models.PositiveBigIntegerField()),
                        ("agent", models.CharField(help_text="The account that sent it.", max_length=150)),
                        ("created", models.DateTimeField(auto_now_add=True)),
                        (
                            "ties",
                            models.JSONField(
                                default=dict, help_text="The predicates whose literals count as values."
                            ),
                        ),
                        (
                            "graph",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="submissions",
                                to="exchange.namedgraph",
                            ),
                        ),
                        (
                            "run",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="submission",
                                to="ingest.run",
                            ),
                        ),
                        (
                            "tied_by",
                            models.ForeignKey(
                                blank=True,
                                help_text="The run that recorded those.",
                                null=True,
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="+",
                                to="ingest.run",
                            ),
                        ),
                        (
                            "withdrawal",
                            models.OneToOneField(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="withdraws",
                                to="ingest.run",
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["-id"],
                    },
                ),
                migrations.CreateModel(
                    name="TiedLiteral",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("predicate", models.TextField(help_text="As N-Triples has it.")),
                        ("literal", models.TextField(help_text="As N-Triples has it.")),
                        (
                            "term",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="mappings.term",
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="Transfer",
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
                            "action",
                            models.CharField(
                                choices=[("dry-run", "Dry run"), ("push", "Push"), ("import", "Import")],
                                max_length=10,
                            ),
                        ),
                        (
                            "source",
                            models.CharField(blank=True, help_text="The source's name.", max_length=200),
                        ),
                        (
                            "type",
                            models.CharField(
                                blank=True, help_text="Of the nodes that are items.", max_length=200
                            ),
                        ),
                        (
                            "category",
                            models.CharField(
                                blank=True,
                                choices=[
                                    ("tool-or-service", "Tool or service"),
                                    ("training-material", "Training material"),
                                    ("dataset", "Dataset"),
                                    ("publication", "Publication"),
                                    ("workflow", "Workflow"),
                                ],
                                max_length=20,
                            ),
                        ),
                        (
                            "description",
                            models.CharField(
                                blank=True, help_text="The property that describes items.", max_length=200
                            ),
                        ),
                        (
                            "vocabularies",
                            models.JSONField(
                                blank=True, default=list, help_text="The codes to import. Empty: all."
                            ),
                        ),
                        (
                            "role",
                            models.CharField(
                                blank=True, help_text="The account's role in the Marketplace.", max_length=50
                            ),
                        ),
                        (
                            "counts",
                            models.JSONField(blank=True, default=dict, help_text="Of its lines, by outcome."),
                        ),
                        (
                            "stopping",
                            models.BooleanField(default=False, help_text="Someone has asked it to stop."),
                        ),
                        ("created", models.DateTimeField(auto_now_add=True)),
                        (
                            "target",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="transfers",
                                to="exchange.target",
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
                    name="Posting",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("code", models.TextField()),
                        ("uri", models.TextField(db_index=True)),
                        (
                            "origin",
                            models.TextField(
                                help_text="Who posted it, or the Marketplace whose backlog has it."
                            ),
                        ),
                        (
                            "candidate",
                            models.JSONField(
                                blank=True, help_text="The candidate that it made, if any.", null=True
                            ),
                        ),
                        (
                            "vocabulary",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="vocabularies.vocabulary",
                            ),
                        ),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(fields=("code", "vocabulary"), name="posted_once")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="SharedKeyword",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("uri", models.TextField()),
                        (
                            "target",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="keywords",
                                to="exchange.target",
                            ),
                        ),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(fields=("target", "uri"), name="shared_once")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="SeenRelation",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("item", models.TextField(help_text="A persistent id.")),
                        ("item_category", models.TextField()),
                        ("other", models.TextField(db_index=True)),
                        ("other_category", models.TextField()),
                        ("code", models.TextField(help_text="Of the relation from the item to the other.")),
                        ("inverse", models.TextField(blank=True, help_text="Its code from the other side.")),
                        (
                            "target",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="relations",
                                to="exchange.target",
                            ),
                        ),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(fields=("target", "item", "other"), name="related_once")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Delivery",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("node", models.TextField()),
                        ("source", models.CharField(max_length=200)),
                        ("remote_source", models.BigIntegerField()),
                        (
                            "category",
                            models.CharField(
                                choices=[
                                    ("tool-or-service", "Tool or service"),
                                    ("training-material", "Training material"),
                                    ("dataset", "Dataset"),
                                    ("publication", "Publication"),
                                    ("workflow", "Workflow"),
                                ],
                                max_length=20,
                            ),
                        ),
                        (
                            "persistent_id",
                            models.TextField(blank=True, help_text="Empty until the item is known to exist."),
                        ),
                        (
                            "sent",
                            models.JSONField(
                                default=dict, help_text="A `Base` of exchange.marketplace.client.merges."
                            ),
                        ),
                        (
                            "pending",
                            models.JSONField(
                                blank=True, help_text="The same, of a write with no answer yet.", null=True
                            ),
                        ),
                        (
                            "target",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="deliveries",
                                to="exchange.target",
                            ),
                        ),
                    ],
                    options={
                        "verbose_name_plural": "deliveries",
                        "constraints": [
                            models.UniqueConstraint(fields=("target", "node"), name="delivered_once")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Line",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "outcome",
                            models.CharField(
                                choices=[
                                    ("created", "New items"),
                                    ("updated", "Updated"),
                                    ("unchanged", "Unchanged"),
                                    ("kept", "Edited there"),
                                    ("gone", "Removed there"),
                                    ("withdrawn", "Withdrawn here"),
                                    ("refused", "Refused"),
                                    ("keyword", "New keywords"),
                                    ("omitted", "Left out"),
                                    ("imported", "Vocabularies"),
                                ],
                                max_length=10,
                            ),
                        ),
                        ("node", models.TextField(blank=True)),
                        ("label", models.TextField()),
                        ("detail", models.TextField(blank=True)),
                        (
                            "transfer",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="lines",
                                to="exchange.transfer",
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["id"],
                        "indexes": [
                            models.Index(fields=["transfer", "outcome", "id"], name="line_by_outcome")
                        ],
                    },
                ),
            ]
        )
    ]
