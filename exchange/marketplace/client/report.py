from collections import Counter

from exchange.models.marketplace import Line, Outcome, Transfer

BATCH = 50


class Report:
    """The lines of a transfer. What is unchanged is only counted."""

    def __init__(self, transfer: Transfer) -> None:
        self.transfer = transfer
        self.counts: Counter[str] = Counter()
        self._lines: list[Line] = []
        self._omitted: set[tuple[str, str, str]] = set()

    def add(self, outcome: Outcome, label: str, detail: str = "", node: str = "") -> None:
        self.counts[outcome.value] += 1
        if outcome != Outcome.UNCHANGED:
            self._lines.append(
                Line(transfer=self.transfer, outcome=outcome, label=label, detail=detail, node=node)
            )
        if len(self._lines) >= BATCH:
            self.save()

    def omit(self, label: str, reason: str, node: str = "") -> None:
        """Once, however many items it concerns, unless it names the node of one."""
        if (label, reason, node) not in self._omitted:
            self._omitted.add((label, reason, node))
            self.add(Outcome.OMITTED, label, reason, node)

    def save(self) -> None:
        if Transfer.objects.filter(pk=self.transfer.pk).update(counts=self.counts):
            Line.objects.bulk_create(self._lines)
        self._lines = []

    def __str__(self) -> str:
        parts = [f"{each.label}: {self.counts[each]:,}." for each in Outcome if self.counts[each]]
        return " ".join(parts) or "There was nothing to transfer."
