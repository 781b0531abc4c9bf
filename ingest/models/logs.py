"""What a run reports: notes, its candidate log, column profiles, and changes of counts and positions."""

from typing import NamedTuple, Self

from django.db import models
from django.db.models import Q

from ingest.models.runs import Run
from mappings.models import Field, Term


def _mentioning(text: str, *fields: str) -> Q:
    return Q(*((f"{field}__icontains", text.strip()) for field in fields), _connector=Q.OR)


class NoteQuerySet(models.QuerySet["Note"]):
    def of(self, run: Run) -> Self:
        """A run that skipped unchanged files has the notes of the run that read them."""
        inherited = Q(run=run.same_as_id) & ~Q(kind__in=Note.NOT_INHERITED)
        return self.filter(Q(run=run) | inherited if run.same_as_id else Q(run=run))

    def mentioning(self, text: str) -> Self:
        return self.filter(_mentioning(text, "file", "field", "value", "reason"))


class LogQuerySet(models.QuerySet["LogEntry"]):
    def standing(self) -> Self:
        """Without those of rolled-back runs, whose candidates are logged again when they return."""
        return self.filter(run__rolled_back=None)

    def mentioning(self, text: str) -> Self:
        return self.filter(_mentioning(text, "value", "file"))


class Note(models.Model):
    """A problem or a warning from a run, with its position and the reason."""

    class Kind(models.TextChoices):
        ROW = "record", "Rejected row"
        VALUE = "value", "Dropped value"
        FILE = "file", "Broken file"
        WAITING = "waiting", "Waiting edge"
        SKIPPED = "skipped", "Skipped file"
        COLUMN = "column", "Changed column"
        WARNING = "warning", "Warning"
        FETCH = "fetch", "Fetch warning"
        UNMERGED = "unmerged", "Withheld merge"
        MERGED = "merged", "Merge"
        HIDDEN = "hidden", "Hidden successor"

    NOT_INHERITED = (Kind.COLUMN, Kind.FETCH, Kind.MERGED, Kind.HIDDEN)
    """They tell what one run brought. Those on what waits are shared, and kept up to date."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="notes")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.TextField(blank=True)
    row = models.PositiveIntegerField(null=True, blank=True)
    field = models.TextField(blank=True)
    value = models.TextField(blank=True)
    reason = models.TextField()

    objects = NoteQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["run", "kind"], name="note_by_kind")]

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"row {self.row}" if self.row else "", self.field]))
        value = f" ({self.value[:80]!r})" if self.value and self.value not in self.reason else ""
        return f"{place}{value}: {self.reason}" if place else self.reason


class NoteData(NamedTuple):
    """A note that is not stored. Far cheaper to make than a `Note`, and there can be one for each row."""

    kind: str
    file: str
    row: int | None
    field: str
    value: str
    reason: str


class LogEntry(models.Model):
    """The first time that a field gave a candidate. The concept is named by URI, since it may be deleted."""

    # As for terms, a constraint would look up the same run and field for each of very many rows.
    run = models.ForeignKey(Run, models.CASCADE, related_name="log", db_constraint=False)
    field = models.ForeignKey(Field, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    concept = models.TextField()
    vocabulary = models.CharField(max_length=100)
    value = models.TextField()
    file = models.TextField()
    row = models.PositiveIntegerField()
    occurrences = models.PositiveIntegerField(help_text="Rows that held it in that field.")

    objects = LogQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "log entries"
        constraints = [models.UniqueConstraint(fields=["concept", "field", "run"], name="logged_once")]

    def __str__(self) -> str:
        return self.value

    @property
    def place(self) -> str:
        return f"{self.file}:{self.row}"


class TermCountChange(models.Model):
    """How a run changes `Term.uses`. Publishing adds it, and a rollback subtracts it."""

    pk = models.CompositePrimaryKey("run", "term")
    run = models.ForeignKey(
        Run, models.CASCADE, related_name="term_count_changes", db_index=False, db_constraint=False
    )
    term = models.ForeignKey(Term, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    change = models.IntegerField()

    class Meta:
        db_table = "ingest_tally"

    def __str__(self) -> str:
        return f"{self.change:+}"


class FileProfile(models.Model):
    """How full the columns of one of a run's files are."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="profiles")
    file = models.TextField()
    rows = models.PositiveIntegerField(db_column="records")
    filled = models.JSONField(help_text="For each column, the rows that have a value in it.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.file


class Revision(models.Model):
    """Pairs a row that a run added with the withdrawn row that it replaces."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="revisions", db_index=False)
    before = models.BigIntegerField()
    after = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["run", "before"], name="revision_by_before")]
        constraints = [models.UniqueConstraint(fields=["run", "after"], name="one_revision_per_record")]

    def __str__(self) -> str:
        return f"{self.before} → {self.after}"


class Placement(models.Model):
    """The new positions of one block's unchanged rows in a run. See ingest.graph.places."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="placements", db_index=False)
    block = models.IntegerField()
    files = models.JSONField(help_text="The names that `spans` refer to by position.")
    spans = models.JSONField(help_text="Consecutive rows: first id, last id, file and first row.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "block"], name="one_placement_per_block")]

    def __str__(self) -> str:
        return f"Block {self.block} in run {self.run_id}"
