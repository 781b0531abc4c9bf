from urllib.parse import quote_plus

from django.db import models

from kgportal.models import Project

KEYWORD_VOCABULARY = "sshoc-keyword"


class Vocabulary(models.Model):
    code = models.CharField(max_length=100, unique=True)
    title = models.TextField(blank=True)
    description = models.TextField(blank=True)
    scheme = models.TextField(blank=True, help_text="The URI of its skos:ConceptScheme.")
    namespace = models.TextField(blank=True, help_text="What the URIs of its candidates start with.")
    closed = models.BooleanField(default=False, help_text="A closed vocabulary never gains candidates.")
    revision = models.PositiveIntegerField(
        default=0, editable=False, help_text="Rises whenever its concepts, candidates aside, change."
    )

    class Meta:
        ordering = ["code"]
        verbose_name_plural = "vocabularies"

    def __str__(self) -> str:
        return self.title or self.code

    def own_namespace(self) -> str:
        return self.namespace or f"{Project.get().base_iri}vocabularies/{self.code}/"


def candidate_uri(namespace: str, key: str) -> str:
    return namespace + quote_plus(key)


class ConceptQuerySet(models.QuerySet["Concept"]):
    def active(self) -> "ConceptQuerySet":
        return self.filter(status=Concept.Status.ACTIVE)

    def awaiting(self) -> "ConceptQuerySet":
        """Candidates in use. One that was mapped or rejected, or whose run is unpublished, has no uses."""
        return self.filter(status=Concept.Status.CANDIDATE, uses__gt=0)

    def listed(self) -> "ConceptQuerySet":
        """What a vocabulary shows and exports."""
        return self.active() | self.awaiting()


class Concept(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active"
        CANDIDATE = "candidate"
        # Gone from its vocabulary's latest version, and kept for the rules that name it.
        REMOVED = "removed"

    vocabulary = models.ForeignKey(Vocabulary, models.PROTECT, related_name="concepts")
    uri = models.TextField(unique=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    deprecated = models.BooleanField(default=False)
    label = models.TextField(help_text="The label that pages show.")
    key = models.TextField(blank=True, help_text="For a concept that began as a candidate, its value's key.")
    details = models.JSONField(
        default=dict, blank=True, help_text="Labels, notes and links, by SKOS property."
    )
    broader = models.ManyToManyField("self", symmetrical=False, related_name="narrower", blank=True)
    uses = models.PositiveIntegerField(
        default=0, editable=False, help_text="Published values that link to it."
    )

    objects = ConceptQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["status", "-uses", "id"], name="concept_by_use")]
        constraints = [
            models.UniqueConstraint(
                fields=["key", "vocabulary"], condition=models.Q(key__gt=""), name="one_candidate_per_key"
            )
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def candidate(self) -> bool:
        return self.status == self.Status.CANDIDATE


class MatchKey(models.Model):
    """One text by which an active concept can be found. Derived from the concept."""

    class Kind(models.IntegerChoices):
        URI = 1
        CODE = 2
        PREFERRED = 3
        ALTERNATIVE = 4

    concept = models.ForeignKey(Concept, models.CASCADE, related_name="match_keys")
    kind = models.PositiveSmallIntegerField(choices=Kind)
    text = models.TextField()
    key = models.TextField(db_index=True)
    language = models.CharField(max_length=40, blank=True)

    def __str__(self) -> str:
        return self.text
