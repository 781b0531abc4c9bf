from django.db import models

from vocabularies.models.concepts import Vocabulary


class Posting(models.Model):
    """The code under which someone outside put a concept forward. One concept may have several."""

    vocabulary = models.ForeignKey(Vocabulary, models.CASCADE, related_name="+")
    code = models.TextField()
    uri = models.TextField(db_index=True)
    origin = models.TextField(help_text="Who posted it, or the Marketplace whose backlog has it.")
    candidate = models.JSONField(null=True, blank=True, help_text="The candidate that it made, if any.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["code", "vocabulary"], name="posted_once")]

    def __str__(self) -> str:
        return self.code
