"""Sources' rows refer to terms, and terms link to concepts. So a decision changes links, and no row."""

from collections.abc import Collection

from django.db import models

from mappings.models.mapping import Field
from mappings.models.schema import Property
from mappings.models.tables import Rule
from vocabularies.models import Concept

LONGEST_TERM = 800
"""In bytes of UTF-8. Percent-encoded in a candidate's URI, it must still fit a PostgreSQL index entry."""


class TermQuerySet(models.QuerySet["Term"]):
    def used(self) -> "TermQuerySet":
        return self.filter(uses__gt=0)

    def of_fields(self, fields: Collection[Field | int]) -> "TermQuerySet":
        """Naming every state makes SQLite use `term_by_state`, and so read the table forwards."""
        return self.filter(state__in=Term.State.values, field__in=fields)

    def waiting(self) -> "TermQuerySet":
        """Values in use that link to nothing until a curator decides."""
        return self.used().filter(state__in=Term.WAITING)


class Term(models.Model):
    """One distinct value of one field, and how it resolves now."""

    class State(models.TextChoices):
        PENDING = "pending", "Not resolved yet"
        MAPPED = "mapped", "Mapped"
        CANDIDATE = "candidate", "Candidate"
        IGNORED = "ignored", "Ignored"
        AMBIGUOUS = "ambiguous", "Ambiguous"
        STALE = "stale", "Its concept has vanished"
        UNMATCHED = "unmatched", "Unmatched"

    class Tier(models.IntegerChoices):
        URI = 1, "URI"
        CODE = 2, "code"
        LABEL = 3, "preferred label or code"
        OTHER_LANGUAGE = 4, "preferred label in another language"
        SYNONYM = 5, "synonym"

    WAITING = (State.AMBIGUOUS, State.STALE, State.UNMATCHED)

    # Runs write terms and links by the thousand, and PostgreSQL would look up and lock all that each refers
    # to. They are written, and those are deleted, only under the project's lock.
    field = models.ForeignKey(
        Field, models.CASCADE, related_name="terms", db_index=False, db_constraint=False
    )
    text = models.TextField()
    key = models.TextField(db_index=True)
    uses = models.PositiveIntegerField(default=0, help_text="Published rows that hold it.")

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    rule = models.ForeignKey(
        Rule,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="terms",
        db_index=False,
        help_text="The rule that applied.",
    )
    tier = models.PositiveSmallIntegerField(choices=Tier, null=True, blank=True, help_text="What it matched.")
    choices = models.JSONField(null=True, blank=True, help_text="If it is ambiguous, the concepts' ids.")

    objects = TermQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["field", "text"], name="one_term_per_text")]
        indexes = [
            models.Index(fields=["state", "field"], name="term_by_state"),
            models.Index(fields=["rule"], condition=models.Q(rule__isnull=False), name="term_by_rule"),
        ]

    def __str__(self) -> str:
        return self.text

    def explanation(self) -> str:
        """Why it resolves as it does."""
        if self.rule is not None:
            return f"{self.rule.get_match_display()} rule “{self.rule.value}” in table {self.rule.table}"
        if self.tier is not None:
            several = " of several concepts" if self.state == self.State.AMBIGUOUS else ""
            return f"Matches the {self.get_tier_display()}{several}"
        if self.state == self.State.STALE:
            return "The concept that it became is deprecated or removed"
        return "Matches nothing"


class Link(models.Model):
    """A concept that a term resolves to, and the property that it is stored under."""

    term = models.ForeignKey(Term, models.CASCADE, related_name="links", db_index=False, db_constraint=False)
    concept = models.ForeignKey(Concept, models.CASCADE, related_name="links", db_constraint=False)
    property = models.ForeignKey(
        Property, models.PROTECT, related_name="links", db_index=False, db_constraint=False
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["term", "concept"], name="one_link_per_concept")]

    def __str__(self) -> str:
        return f"{self.term} → {self.concept}"
