from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from urllib.parse import quote_plus

from django.db import models
from django.urls import reverse

from kgportal.db.bulk import each_of
from kgportal.models import Project
from vocabularies.skos import tiers
from vocabularies.skos.codes import own_code
from vocabularies.skos.data import ACTIVE, CANDIDATE, REMOVED, ConceptData, best_text

KEYWORD_VOCABULARY = "sshoc-keyword"


class VocabularyQuerySet(models.QuerySet["Vocabulary"]):
    def counted(self) -> "VocabularyQuerySet":
        """With `concept_count`, `candidate_count` (of those in use) and `removed_count`."""

        def count(**conditions: object) -> models.Count:
            lookups = {f"concepts__{name}": value for name, value in conditions.items()}
            return models.Count("concepts", filter=models.Q(**lookups))

        return self.order_by("code").annotate(
            concept_count=count(status=ACTIVE),
            candidate_count=count(status=CANDIDATE, uses__gt=0)
            + count(status=CANDIDATE, uses=0, posted=True),
            removed_count=count(status=REMOVED),
        )


class Vocabulary(models.Model):
    """A SKOS concept scheme. An open one also gains candidates, and concepts that curators add."""

    code = models.CharField(max_length=100, unique=True)
    title = models.TextField(blank=True)
    description = models.TextField(blank=True)
    scheme = models.TextField(blank=True, help_text="The URI of its skos:ConceptScheme.")
    namespace = models.TextField(blank=True, help_text="What the URIs of its candidates start with.")
    closed = models.BooleanField(default=False, help_text="A closed vocabulary never gains candidates.")
    revision = models.PositiveIntegerField(
        default=0, editable=False, help_text="Rises whenever its concepts, candidates aside, change."
    )
    licence = models.TextField(blank=True)
    file_name = models.TextField(blank=True, editable=False, help_text="The file of its latest version.")
    checksum = models.CharField(max_length=32, blank=True, editable=False, help_text="Of that file.")
    declared = models.JSONField(
        default=dict, editable=False, help_text="The title, description and licence that this file gave."
    )
    builtin = models.CharField(
        max_length=40,
        db_default="",
        default="",
        editable=False,
        help_text="The ready-made vocabulary that its latest version is of.",
    )
    term_prefixes = models.JSONField(
        db_default=[],
        default=list,
        editable=False,
        help_text="Of its ids such as DOID:1612, if it is an ontology.",
    )
    imported_at = models.DateTimeField(null=True, editable=False)

    objects = VocabularyQuerySet.as_manager()

    class Meta:
        ordering = ["code"]
        verbose_name_plural = "vocabularies"

    def __str__(self) -> str:
        return self.title or self.code

    def get_absolute_url(self) -> str:
        return reverse("vocabularies:detail", args=[self.code])

    def scheme_uri(self) -> str:
        return self.scheme or self.own_namespace()

    def own_namespace(self) -> str:
        return self.namespace or f"{Project.get().base_iri}vocabularies/{self.code}/"


def candidate_uri(namespace: str, key: str) -> str:
    is_plain = key.isascii() and key.replace(" ", "").isalnum()  # Most are, and quoting is slow.
    return namespace + (key.replace(" ", "+") if is_plain else quote_plus(key))


_withheld: ContextVar[Callable[[], Collection[int]]] = ContextVar("withheld", default=tuple)


@contextmanager
def withholding(candidates: Callable[[], Collection[int]]) -> Iterator[None]:
    """Meanwhile these candidates count as unused, and so nothing lists them. It asks once, if at all."""
    token = _withheld.set(cache(candidates))
    try:
        yield
    finally:
        _withheld.reset(token)


class ConceptQuerySet(models.QuerySet["Concept"]):
    def active(self) -> "ConceptQuerySet":
        return self.filter(status=Concept.Status.ACTIVE)

    def awaiting(self) -> "ConceptQuerySet":
        """Candidates in use or posted. One that was decided, or whose run is unpublished, is neither."""
        in_use = models.Q(uses__gt=0)
        if withheld := _withheld.get()():
            in_use &= ~models.Q(id__in=each_of(withheld))
        return self.filter(in_use | models.Q(posted=True), status=Concept.Status.CANDIDATE)

    def count_awaiting(self) -> int:
        """Those in use are counted apart, in an index alone."""
        if _withheld.get()():
            return self.awaiting().count()
        in_use = self.filter(status=Concept.Status.CANDIDATE, uses__gt=0)
        return in_use.count() + self.awaiting().filter(uses=0).count()

    def listed(self) -> "ConceptQuerySet":
        """What a vocabulary shows and exports."""
        return self.active() | self.awaiting()

    def present(self) -> "ConceptQuerySet":
        """Those that a vocabulary has, candidates included."""
        return self.exclude(status__in=[Concept.Status.REMOVED, Concept.Status.OFFERED])

    def suggestible(self) -> "ConceptQuerySet":
        return self.filter(status__in=[Concept.Status.ACTIVE, Concept.Status.OFFERED], deprecated=False)

    def keyed(self, keys: Iterable[str]) -> "ConceptQuerySet":
        # The index on keys is partial, and serves only a query that repeats its condition.
        return self.filter(key__gt="", key__in=keys)


class Concept(models.Model):
    """A SKOS concept, or a candidate: an unmatched value that awaits a curator's decision."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        CANDIDATE = "candidate"
        # Gone from its vocabulary's latest version, and kept for the rules that name it.
        REMOVED = "removed"
        # Only an answer of its vocabulary's service, until a decision names it.
        OFFERED = "offered"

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
    posted = models.BooleanField(
        db_default=False,
        default=False,
        editable=False,
        help_text="It was put forward from outside, and awaits review even if no record uses it.",
    )
    imported = models.BooleanField(
        db_default=False, default=False, editable=False, help_text="It came from a file, not from the portal."
    )
    digest = models.CharField(
        max_length=32,
        db_default="",
        default="",
        editable=False,
        help_text="Of what the latest file said of it.",
    )

    objects = ConceptQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["status", "-uses", "id"], name="concept_by_use"),
            models.Index(
                fields=["vocabulary"], condition=models.Q(deprecated=True), name="concept_deprecated"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["key", "vocabulary"], condition=models.Q(key__gt=""), name="one_candidate_per_key"
            )
        ]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return reverse("vocabularies:concept", args=[self.pk])

    @property
    def retired(self) -> bool:
        return self.deprecated or self.status == self.Status.REMOVED

    @property
    def candidate(self) -> bool:
        return self.status == self.Status.CANDIDATE

    @property
    def code(self) -> str:
        return own_code(self.uri, self.details.get("notation", ()))

    @property
    def unlabelled(self) -> bool:
        """Whether it has no label of its own, and goes by its decoded code."""
        return ConceptData(self.uri, self.label, key=self.key, details=self.details).unlabelled

    @property
    def definition(self) -> str:
        """Some vocabularies give their definitions as notes."""
        said = self.details
        return best_text(said.get("definition") or said.get("scopeNote") or said.get("note", {}))


class MatchKey(models.Model):
    """One text by which an active concept can be found. Derived from the concept."""

    class Kind(models.IntegerChoices):
        URI = tiers.URI
        CODE = tiers.CODE
        PREFERRED = tiers.PREFERRED
        ALTERNATIVE = tiers.ALTERNATIVE
        CANDIDATE_KEY = tiers.CANDIDATE_KEY
        DECODED = tiers.DECODED

    concept = models.ForeignKey(Concept, models.CASCADE, related_name="match_keys")
    kind = models.PositiveSmallIntegerField(choices=Kind)
    text = models.TextField()
    key = models.TextField(db_index=True)
    language = models.CharField(max_length=40, blank=True)

    def __str__(self) -> str:
        return self.text


class Wording(models.Model):
    """The search text of an active concept: all its labels and codes, in a table that is quick to scan."""

    concept = models.OneToOneField(Concept, models.CASCADE, primary_key=True, related_name="+")
    vocabulary = models.ForeignKey(Vocabulary, models.CASCADE, related_name="+")
    deprecated = models.BooleanField()
    text = models.TextField()

    def __str__(self) -> str:
        return self.text
