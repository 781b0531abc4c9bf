"""Keys disregard typography. Rules, candidates and the history keep their stored spellings."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from kgportal.db.bulk import batched
from kgportal.text import key_of, plain
from vocabularies.skos.data import ConceptData
from vocabularies.skos.search_keys import wording_of

CODE_TIER = 2


def update_keys(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    Rule, Term = (apps.get_model("mappings", name) for name in ("Rule", "Term"))
    MatchKey, Wording = (apps.get_model("vocabularies", name) for name in ("MatchKey", "Wording"))
    rules = _rekey(Rule.objects.filter(match="key"), "lookup")
    labels = _rekey(MatchKey.objects.all(), "key")
    terms = _rekey(Term.objects.all(), "key")

    for some in batched(labels):
        concepts = MatchKey.objects.filter(pk__in=some).values("concept")
        for wording in Wording.objects.filter(concept__in=concepts).select_related("concept"):
            concept = wording.concept
            wording.text = wording_of(
                ConceptData(concept.uri, concept.label, key=concept.key, details=concept.details)
            )
            wording.save(update_fields=["text"])

    # `mappings.resolution.pending_terms` resolves these anew. A code may now be ambiguous, and a pattern may fit.
    keys = {*rules.values(), *labels.values(), *terms.values()}
    rows = Term.objects.values_list("id", "text", "key", "tier").iterator()
    due = [id for id, text, key, tier in rows if key in keys or tier == CODE_TIER or plain(text) != text]
    for some in batched(due):
        Term.objects.filter(pk__in=some).update(state="pending")
    if schema_editor.connection.vendor == "postgresql":
        # A restore migrates in one transaction, in which a table with deferred checks cannot be altered.
        schema_editor.connection.check_constraints()


def _rekey(rows: Any, origin: str) -> dict[int, str]:
    """Stores the keys that differ from what the column `origin` holds, and gives them by id."""
    found = ((id, old, key_of(old)) for id, old in rows.values_list("id", origin).iterator())
    keys = {id: new for id, old, new in found if new != old}
    rows.model.objects.bulk_update([rows.model(pk=id, key=key) for id, key in keys.items()], ["key"], 300)
    return keys


class Migration(migrations.Migration):
    dependencies = [
        ("mappings", "0008_values_ruled_to_candidates"),
        ("vocabularies", "0006_deprecated_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="rule",
            name="key",
            field=models.TextField(
                blank=True,
                db_default="",
                help_text="If it matches by key, that key where it differs from the lookup.",
            ),
        ),
        migrations.AlterField(
            model_name="rule",
            name="lookup",
            field=models.TextField(help_text="The value's spelling if it matches by key, else the value."),
        ),
        migrations.AddIndex(
            model_name="rule",
            index=models.Index(
                condition=models.Q(("key__gt", "")), fields=["table", "key"], name="rule_by_key"
            ),
        ),
        migrations.RunPython(update_keys, migrations.RunPython.noop),
    ]
