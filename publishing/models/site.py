from django.db import models

from kgportal.models import Project


class PublicSite(models.Model):
    """Whether visitors may read the public pages, and what those say of the catalogue."""

    open = models.BooleanField("Anyone may read the public pages", default=False)
    title = models.CharField(max_length=200, blank=True, help_text="If empty, the project's name.")
    description = models.TextField(
        max_length=2000, blank=True, help_text="A few sentences for the first page."
    )
    publisher = models.CharField(
        max_length=200, blank=True, help_text="The organisation behind the catalogue."
    )
    licence = models.URLField(
        max_length=500, blank=True, help_text="Such as https://creativecommons.org/licenses/by/4.0/"
    )

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_public_site")]

    def __str__(self) -> str:
        return self.title or str(Project.get())

    @classmethod
    def get(cls) -> "PublicSite":
        return cls.objects.filter(pk=1).first() or cls(pk=1)
