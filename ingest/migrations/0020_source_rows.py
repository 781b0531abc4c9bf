"""A source's row is called a row. Only the names change: the columns and indexes stay as they are."""

from typing import Any

from django.db import migrations, models

UNCHECKED: dict[str, Any] = {"db_index": False, "related_name": "+"}
Count = models.PositiveIntegerField
NOTE_KINDS = {
    "record": "Rejected row",
    "value": "Dropped value",
    "file": "Broken file",
    "waiting": "Waiting edge",
    "skipped": "Skipped file",
    "column": "Changed column",
    "warning": "Warning",
    "fetch": "Fetch warning",
    "unmerged": "Withheld merge",
    "merged": "Merge",
}
REWORDED = {
    ("fileprofile", "filled"): models.JSONField(
        help_text="For each column, the rows that have a value in it."
    ),
    ("fileprofile", "rows"): Count(db_column="records"),
    ("logentry", "occurrences"): Count(help_text="Rows that held it in that field."),
    ("note", "kind"): models.CharField(choices=NOTE_KINDS, max_length=10),
    ("placement", "spans"): models.JSONField(
        help_text="Consecutive rows: first id, last id, file and first row."
    ),
    ("run", "dropped"): Count(default=0, help_text="Values dropped from rows."),
    ("run", "left_out"): Count(default=0, help_text="Rows that `where` left out."),
    ("run", "merges"): Count(
        db_default=0, default=0, help_text="The `merge_on` values by which its new rows merge with others."
    ),
    ("run", "recipe"): models.CharField(
        blank=True, help_text="A digest of all but the input that decides what a row gives.", max_length=32
    ),
    ("run", "records_changed"): Count(
        blank=True, help_text="Added rows that replace a withdrawn one, once that is known.", null=True
    ),
    ("termcountchange", "first_row"): models.BigIntegerField(
        db_column="first_record", help_text="The first of the run's rows to hold it.", null=True
    ),
    ("termcountchange", "run"): models.ForeignKey(
        "ingest.run", models.CASCADE, db_index=False, related_name="term_count_changes"
    ),
}


def source_row(model: str, **options: Any) -> list[Any]:
    key: Any = models.ForeignKey(
        "ingest.sourcerow", models.DO_NOTHING, db_column="record_id", db_constraint=False, **options
    )
    return [
        migrations.RenameField(model, "record", "source_row"),
        migrations.AlterField(model, "source_row", key),
    ]


class Migration(migrations.Migration):
    dependencies = [("ingest", "0019_moved_and_renamed_models")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *source_row("statement", related_name="statements"),
                *source_row("edge", **UNCHECKED),
                *source_row("termuse", **UNCHECKED),
                migrations.RenameField("fileprofile", "records", "rows"),
                migrations.RenameField("termcountchange", "first_record", "first_row"),
                *(migrations.AlterField(*name, field) for name, field in REWORDED.items()),
            ]
        )
    ]
