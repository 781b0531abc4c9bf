"""Marketplaces, and what was sent to them."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from kgportal.models.jobs import Job, JobStatus

MODERATORS = ("moderator", "administrator")
"""The roles in a Marketplace whose writes need nobody's approval."""


class Target(models.Model):
    """A Marketplace."""

    name = models.SlugField(max_length=100, unique=True, help_text="Letters, digits, hyphens, underscores.")
    url = models.CharField("address", max_length=500, help_text="Of its API, without /api at the end.")
    username = models.CharField(
        max_length=150, blank=True, help_text="The account that pushes. Importing needs none."
    )
    password_env = models.CharField(
        "password variable",
        max_length=100,
        blank=True,
        help_text="The name of the environment variable that holds the password, not the password.",
    )
    trusted = models.BooleanField(default=False, editable=False, help_text="The operator entered it.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("marketplace:target", args=[self.name])


class Category(models.TextChoices):
    TOOL = "tool-or-service", "Tool or service"
    TRAINING = "training-material", "Training material"
    DATASET = "dataset"
    PUBLICATION = "publication"
    WORKFLOW = "workflow"


class Transfer(Job):
    """One dry run, push or import."""

    class Action(models.TextChoices):
        DRY_RUN = "dry-run", "Dry run"
        PUSH = "push"
        IMPORT = "import"

    target = models.ForeignKey(Target, models.CASCADE, related_name="transfers")
    action = models.CharField(max_length=10, choices=Action)
    source = models.CharField(max_length=200, blank=True, help_text="The source's name.")
    type = models.CharField(max_length=200, blank=True, help_text="Of the nodes that are items.")
    category = models.CharField(max_length=20, choices=Category, blank=True)
    description = models.CharField(max_length=200, blank=True, help_text="The property that describes items.")
    vocabularies = models.JSONField(default=list, blank=True, help_text="The codes to import. Empty: all.")
    role = models.CharField(max_length=50, blank=True, help_text="The account's role in the Marketplace.")
    counts = models.JSONField(default=dict, blank=True, help_text="Of its lines, by outcome.")
    stopping = models.BooleanField(default=False, help_text="Someone has asked it to stop.")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.get_action_display()} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("marketplace:transfer", args=[self.pk])

    @property
    def publishes(self) -> bool:
        return self.role in MODERATORS

    @property
    def moderation(self) -> str:
        """What becomes of the items there, which depends on the account's role."""
        if self.publishes:
            return (
                f"The account has the role {self.role}, so new items and changes to approved ones are "
                "published at once. A contributor's would await moderation."
            )
        status = {"contributor": "suggested", "system-contributor": "ingested"}.get(self.role)
        return f"New items and changes await moderation, with the status {status}." if status else ""

    @property
    def sendable(self) -> bool:
        """Whether a push may follow: after a whole dry run, or to finish an earlier push."""
        if self.action == self.Action.DRY_RUN:
            return self.status == JobStatus.SUCCEEDED
        return self.action == self.Action.PUSH and self.status in (JobStatus.FAILED, JobStatus.CANCELLED)


class LineOutcome(models.TextChoices):
    CREATED = "created", "New items"
    UPDATED = "updated", "Updated"
    UNCHANGED = "unchanged", "Unchanged"
    KEPT = "kept", "Edited there"
    GONE = "gone", "Removed there"
    WITHDRAWN = "withdrawn", "Withdrawn here"
    REFUSED = "refused", "Refused"
    KEYWORD = "keyword", "New keywords"
    OMITTED = "omitted", "Left out"
    IMPORTED = "imported", "Vocabularies"


class TransferLine(models.Model):
    """What a transfer did, or would do, about one item, keyword or vocabulary."""

    transfer = models.ForeignKey(Transfer, models.CASCADE, related_name="lines", db_index=False)
    outcome = models.CharField(max_length=10, choices=LineOutcome)
    node = models.TextField(blank=True)
    label = models.TextField()
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["transfer", "outcome", "id"], name="line_by_outcome")]

    def __str__(self) -> str:
        return self.label

    @property
    def wording(self) -> str:
        singular = {"created": "new item", "keyword": "new keyword", "imported": "vocabulary"}
        return singular.get(self.outcome) or self.get_outcome_display().lower()


class Delivery(models.Model):
    """What a Marketplace has had of one node: the base from which both sides' edits are told apart."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="deliveries", db_index=False)
    node = models.TextField()
    source = models.CharField(max_length=200)
    remote_source = models.BigIntegerField()
    category = models.CharField(max_length=20, choices=Category)
    persistent_id = models.TextField(blank=True, help_text="Empty until the item is known to exist.")
    sent = models.JSONField(default=dict, help_text="An `ItemState`.")
    pending = models.JSONField(null=True, blank=True, help_text="The same, of a write with no answer yet.")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["target", "node"], name="delivered_once")]

    def __str__(self) -> str:
        return self.node


class SharedKeyword(models.Model):
    """A keyword that a Marketplace has had. If it is gone, its moderators wanted it gone."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="keywords", db_index=False)
    uri = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["target", "uri"], name="shared_once")]

    def __str__(self) -> str:
        return self.uri


class SeenRelation(models.Model):
    """A relation between two items of a Marketplace, which the portal's account is not always shown."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="relations", db_index=False)
    item = models.TextField(help_text="A persistent id.")
    item_category = models.TextField()
    other = models.TextField(db_index=True)
    other_category = models.TextField()
    code = models.TextField(help_text="Of the relation from the item to the other.")
    inverse = models.TextField(blank=True, help_text="Its code from the other side.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["target", "item", "other"], name="related_once")]

    def __str__(self) -> str:
        return f"{self.item} {self.code} {self.other}"

    def turned(self) -> "SeenRelation":
        """The same relation from the other side, unsaved."""
        return SeenRelation(
            target_id=self.target_id,
            item=self.other,
            item_category=self.other_category,
            other=self.item,
            other_category=self.item_category,
            code=self.inverse,
            inverse=self.code,
        )
