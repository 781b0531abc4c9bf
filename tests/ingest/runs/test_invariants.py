"""Whatever versions of its sources a portal has seen, it shows what a fresh one would."""

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ingest.models import Note, Source
from ingest.runs.execution import run_here
from ingest.runs.publication import confirm
from ingest.store.reading import Store
from mappings.models import Term

HEADER = "id,title,year,activities,topics,teams,after\n"


def cells(*choices):
    return st.lists(st.sampled_from(choices), max_size=2).map("|".join)


ROW = st.tuples(
    st.sampled_from(["a", "b", "c", ""]),
    st.sampled_from(["One", "Two", ""]),
    st.sampled_from(["2020", "2021", "soon", ""]),
    cells("publishing", "studying", "misc", "Mapping", "juggling"),
    cells("juggling", "maps"),
    cells("Lab", "Room"),
    st.sampled_from(["a", "z", ""]),
).map(",".join)
ROWS = st.lists(ROW.filter(lambda row: row.strip(",")), max_size=5)
NAMES = ("courses", "more")


def state(catalogue):
    runs = [source.published for source in Source.objects.all()]
    return (
        catalogue.graph(),
        catalogue.awaiting(),
        set(Term.objects.used().values_list("field__mapping__name", "field__name", "text", "uses")),
        [(run.records, run.rejected, run.dropped, run.nodes, run.fill) for run in runs],
    )


def ingest(catalogue, name, rows):
    catalogue.write(f"{name}.csv", HEADER + "".join(f"{row}\n" for row in rows))
    run = run_here(Source.objects.get(name=name))
    if run.status == "held":
        confirm(None, run)
    assert run.status == "succeeded"
    notes = Note.objects.of(run)
    assert notes.filter(kind="record").count() == run.rejected
    assert notes.filter(kind="value").count() == run.dropped
    assert run.nodes == len(Store.after(run).node_ids())


@pytest.fixture
def two_sources(catalogue):
    definition = (catalogue.folder / "sources" / "courses.yaml").read_text()
    catalogue.write("sources/more.yaml", definition.replace("courses.csv", "more.csv"))
    catalogue.write("more.csv", HEADER)
    catalogue.load()
    return catalogue


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(earlier=st.lists(st.tuples(st.sampled_from(NAMES), ROWS), max_size=3), last=st.tuples(ROWS, ROWS))
def test_the_graph_does_not_depend_on_earlier_runs_or_any_order(two_sources, earlier, last):
    final = dict(zip(NAMES, last, strict=True))
    histories = [
        list(final.items()),
        [(name, [*rows, *final[name][::2]]) for name, rows in earlier]
        + [(name, final[name][::-1]) for name in reversed(NAMES)],
    ]
    states = []
    for history in histories:
        with transaction.atomic():
            for name, rows in history:
                ingest(two_sources, name, rows)
            states.append(state(two_sources))
            transaction.set_rollback(True)
    assert states[0] == states[1]
