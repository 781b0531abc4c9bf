from django.db import models

from mappings.models import Decision


class EndOverride(models.Model):
    """A curator's decision on an end that edges name by id or by `match`. It holds whatever nodes arrive."""

    text = models.TextField(help_text="The id, or the wanted values as JSON.")
    type = models.CharField(max_length=200)
    by = models.CharField(max_length=10)
    node = models.TextField(blank=True, help_text="The id that it stands for. Empty if it is ignored.")
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["text", "type", "by"], name="one_end_override")]
        indexes = [models.Index(fields=["node"], name="end_override_by_node")]

    def __str__(self) -> str:
        return f"{self.type} {self.text}"
