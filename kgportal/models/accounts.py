from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    CURATOR = "curator"
    ADMIN = "admin"


class User(AbstractUser):
    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)

    def save(self, *args: Any, **kwargs: Any) -> None:
        # Django admin reads these two flags, so they follow the role.
        if self._state.adding and self.is_superuser:
            self.role = Role.ADMIN
        self.is_staff = self.role != Role.VIEWER
        self.is_superuser = self.role == Role.ADMIN
        if "role" in (kwargs.get("update_fields") or ()):
            kwargs["update_fields"] = {*kwargs["update_fields"], "is_staff", "is_superuser"}
        super().save(*args, **kwargs)

    def has_role(self, role: str) -> bool:
        return self.is_active and Role.values.index(self.role) >= Role.values.index(role)

    @property
    def can_curate(self) -> bool:
        return self.has_role(Role.CURATOR)

    @property
    def can_administer(self) -> bool:
        return self.has_role(Role.ADMIN)

    @property
    def awaits_consent(self) -> bool:
        return not self.is_active and self.identities.filter(consent=Identity.Consent.AWAITED).exists()


class Token(models.Model):
    """An API token. Only a digest of its key is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField(max_length=12, editable=False, help_text="The key's start, to tell keys apart.")
    runs_only = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now, editable=False)
    expires = models.DateTimeField(null=True, blank=True)
    last_used = models.DateTimeField(null=True, editable=False)
    form_id = models.UUIDField(
        null=True, unique=True, editable=False, help_text="Of the form that made it, which makes no second."
    )

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()


class Identity(models.Model):
    """Who an account is at an OpenID Connect provider. Names and addresses can change hands; this cannot."""

    class Consent(models.TextChoices):
        """An admin's consent lets in a person to whom the provider's claim gives no role."""

        AWAITED = "awaited"
        GIVEN = "given"

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    sets_role = models.BooleanField(help_text="Whether the account was made for it, and follows its claim.")
    consent = models.CharField(max_length=10, choices=Consent, blank=True, default="", db_default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_per_identity")]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"
