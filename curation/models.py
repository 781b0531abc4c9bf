from django.conf import settings
from django.db import models

from mappings.models import Decision


class Draft(models.Model):
    """What one curator has ticked and changed on one sheet."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    sheet = models.TextField()
    marks = models.JSONField(default=dict, help_text="By the row's key: see curation.sheet.drafts.")
    decision = models.ForeignKey(
        Decision,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="What these marks were applied as. They return to the sheet if it is taken back.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "sheet"], condition=models.Q(decision=None), name="one_open_draft"
            )
        ]

    def __str__(self) -> str:
        return self.sheet
