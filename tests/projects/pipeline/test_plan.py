import pytest

from exchange.models.exports import FORMATS
from ingest.models import Source
from kgportal.errors import PortalError
from projects.pipeline.plan import PipelinePlan, Selection

PLAN = PipelinePlan.of([Source(name="a"), Source(name="b.2"), Source(name="off", enabled=False)])
GOLD = " ".join(f"gold.{format}" for format in FORMATS)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({}, f"landing.a bronze.a silver.a landing.b.2 bronze.b.2 silver.b.2 {GOLD}"),
        ({"nodes": ["gold.csv", "bronze.a"]}, "bronze.a gold.csv"),
        ({"from_nodes": ["bronze.b.2"]}, f"bronze.b.2 silver.b.2 {GOLD}"),
        ({"to_nodes": ["bronze.a"]}, "landing.a bronze.a"),
        ({"from_nodes": ["silver.a"], "to_nodes": ["gold.csv"]}, "silver.a gold.csv"),
        ({"namespace": ["silver", "csv"]}, "silver.a silver.b.2 gold.csv"),
        ({"namespace": ["off"]}, "landing.off bronze.off silver.off"),
        ({"to_nodes": ["bronze.off"]}, "landing.off bronze.off"),
    ],
)
def test_selecting(selection, expected):
    assert list(PLAN.select(Selection(**selection))) == expected.split()


def test_a_step_waits_across_those_left_out():
    chosen = PLAN.select(Selection(nodes=["landing.a", "silver.b.2", "gold.csv"]))
    assert chosen["gold.csv"] == ["landing.a", "silver.b.2"]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"nodes": ["gold.cvs"]}, "Did you mean 'gold.csv'"),
        ({"to_nodes": ["silver"]}, "It is a namespace"),
        ({"namespace": ["sliver"]}, "Did you mean 'silver'"),
        ({"nodes": ["gold.csv"], "namespace": ["a"]}, "No step fits"),
    ],
)
def test_a_wrong_selection_is_explained(selection, message):
    with pytest.raises(PortalError, match=message):
        PLAN.select(Selection(**selection))
