from collections import Counter

from exchange.models.marketplace import LineOutcome, Transfer, TransferLine

BATCH = 50


class TransferReport:
    """The lines of a transfer. What is unchanged is only counted."""

    def __init__(self, transfer: Transfer) -> None:
        self.transfer = transfer
        self.counts: Counter[str] = Counter()
        self._lines: list[TransferLine] = []
        self._omitted: set[tuple[str, str, str]] = set()

    def add(self, outcome: LineOutcome, label: str, detail: str = "", node: str = "") -> None:
        self.counts[outcome.value] += 1
        if outcome != LineOutcome.UNCHANGED:
            self._lines.append(
                TransferLine(transfer=self.transfer, outcome=outcome, label=label, detail=detail, node=node)
            )
        if len(self._lines) >= BATCH:
            self.save()

    def omit(self, label: str, reason: str, node: str = "") -> None:
        """Report something left out. The same label and reason are reported once, or once for each `node`."""
        if (label, reason, node) not in self._omitted:
            self._omitted.add((label, reason, node))
            self.add(LineOutcome.OMITTED, label, reason, node)

    def save(self) -> None:
        if Transfer.objects.filter(pk=self.transfer.pk).update(counts=self.counts):
            TransferLine.objects.bulk_create(self._lines)
        self._lines = []

    def __str__(self) -> str:
        parts = [f"{each.label}: {self.counts[each]:,}." for each in LineOutcome if self.counts[each]]
        return " ".join(parts) or "There was nothing to transfer."
