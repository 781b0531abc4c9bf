"""Where the picture of the pipeline puts its boxes and lines."""

from typing import NamedTuple

from projects.pipeline.plan import LAYERS, PipelinePlan, PlannedStep
from projects.pipeline.states import StepState

WIDTH, HEIGHT = 208, 46
ACROSS, DOWN = WIDTH + 44, HEIGHT + 10
JOIN = 64
"""More room before the gold steps, where the lines of all sources meet."""
TOP, MARGIN = 50, 4


class StepBox(NamedTuple):
    step: PlannedStep
    state: StepState
    x: int
    y: int


class Drawing(NamedTuple):
    width: int
    height: int
    columns: list[tuple[int, str, str]]
    boxes: list[StepBox]
    lines: list[str]
    """The data of SVG paths."""
    hub: tuple[int, int]
    box_width: int = WIDTH
    box_height: int = HEIGHT


def draw(plan: PipelinePlan, states: dict[str, StepState]) -> Drawing:
    layers = {layer: [step for step in plan.steps.values() if step.layer == layer] for layer in LAYERS}
    left = {layer: MARGIN + n * ACROSS + JOIN * (layer == "gold") for n, layer in enumerate(LAYERS)}
    rows = max(map(len, layers.values()))
    boxes = {
        step.name: StepBox(step, states[step.name], left[layer], TOP + row * DOWN)
        for layer, steps in layers.items()
        for row, step in enumerate(steps)
    }
    # Every export needs every source, so their lines meet in one point rather than crossing.
    shorter = min(map(len, layers.values()))
    hub = (left["gold"] - (ACROSS - WIDTH + JOIN) // 2, TOP + (shorter - 1) * DOWN // 2 + HEIGHT // 2)
    lines = []
    for step, _, x, y in boxes.values():
        inlet, outlet = (x, y + HEIGHT // 2), (x + WIDTH, y + HEIGHT // 2)
        if step.layer == "gold":
            lines.append(_curve(hub, inlet))
        else:
            lines.append(_curve(outlet, hub if step.layer == "silver" else (x + ACROSS, outlet[1])))
    columns = [(left[layer], layer, purpose) for layer, purpose in LAYERS.items()]
    return Drawing(
        left["gold"] + WIDTH + MARGIN, TOP + rows * DOWN, columns, list(boxes.values()), lines, hub
    )


def _curve(start: tuple[int, int], end: tuple[int, int]) -> str:
    middle = (start[0] + end[0]) // 2
    return f"M{start[0]} {start[1]}C{middle} {start[1]} {middle} {end[1]} {end[0]} {end[1]}"
