"""The steps and what each needs, and the ways to select some."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from exchange.models.exports import FORMATS
from ingest.models import Source
from kgportal.errors import PortalError, did_you_mean

LAYERS = {
    "landing": "The files, as fetched",
    "bronze": "One cleaned table",
    "silver": "Nodes and edges in the graph",
    "gold": "An export of the whole graph",
}


class PlannedStep(NamedTuple):
    layer: str
    subject: str
    """A source or a format."""
    needs: tuple[str, ...]
    enabled: bool = True

    @property
    def name(self) -> str:
        return f"{self.layer}.{self.subject}"


class Selection(NamedTuple):
    """Each part that is given narrows the choice."""

    nodes: Sequence[str] = ()
    from_nodes: Sequence[str] = ()
    to_nodes: Sequence[str] = ()
    namespace: Sequence[str] = ()

    def given(self) -> dict[str, list[str]]:
        return {key: list(names) for key, names in self._asdict().items() if names}


@dataclass(frozen=True)
class PipelinePlan:
    steps: dict[str, PlannedStep]
    """Each after those that it needs."""

    @classmethod
    def of(cls, sources: Iterable[Source]) -> Self:
        steps = []
        for source in sources:
            needs: tuple[str, ...] = ()
            for layer in ("landing", "bronze", "silver"):
                steps.append(PlannedStep(layer, source.name, needs, source.enabled))
                needs = (steps[-1].name,)
        silver = tuple(step.name for step in steps if step.layer == "silver")
        steps += (PlannedStep("gold", format, silver) for format in FORMATS)
        return cls({step.name: step for step in steps})

    def select(self, selection: Selection) -> dict[str, list[str]]:
        """The chosen steps, each with the nearest chosen ones that it has to wait for."""
        self._check(selection)
        named = (*selection.nodes, *selection.from_nodes, *selection.to_nodes)
        # A disabled source runs only if the selection names it, or one of its steps.
        wanted = {*selection.namespace, *(self.steps[name].subject for name in named)}
        chosen = {name for name, step in self.steps.items() if step.enabled or step.subject in wanted}
        if selection.nodes:
            chosen &= set(selection.nodes)
        if selection.from_nodes:
            chosen = {name for name in chosen if self._upto(name) & set(selection.from_nodes)}
        if selection.to_nodes:
            chosen &= set().union(*map(self._upto, selection.to_nodes))
        if selection.namespace:
            chosen = {name for name in chosen if set(self.steps[name][:2]) & set(selection.namespace)}
        if not chosen:
            raise PortalError("No step fits the whole selection. Each of its parts narrows the others.")
        return {name: self._nearest(name, chosen) for name in self.steps if name in chosen}

    def _check(self, selection: Selection) -> None:
        namespaces = dict.fromkeys([*LAYERS, *(step.subject for step in self.steps.values())])
        for name in selection.namespace:
            if name not in namespaces:
                hint = did_you_mean(name, namespaces) or " It is a layer, a source or a format."
                raise PortalError(f"There is no namespace '{name}'.{hint}")
        for name in (*selection.nodes, *selection.from_nodes, *selection.to_nodes):
            if name not in self.steps:
                hint = did_you_mean(name, self.steps) or " Steps have names such as gold.csv."
                hint = " It is a namespace." if name in namespaces else hint
                raise PortalError(f"There is no step '{name}'.{hint}")

    def _upto(self, name: str) -> set[str]:
        return {name}.union(*map(self._upto, self.steps[name].needs))

    def _nearest(self, name: str, chosen: set[str]) -> list[str]:
        return [
            found
            for need in self.steps[name].needs
            for found in ([need] if need in chosen else self._nearest(need, chosen))
        ]
