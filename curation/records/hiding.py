"""A hidden record stays hidden when a source drops the id that a curator hid.

Its other id is hidden by a decision, which can be undone, and from which the graph still follows.
"""

from curation.records.override_changes import KIND, subject_of
from ingest.graph.fusion import Fusion
from ingest.graph.merges import all_merges, merges_by_key
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from ingest.models import Dataset, Run
from ingest.store.reading import Store
from mappings.decisions.wording import listing
from mappings.history.log import decide
from mappings.models import NAME, Property

_TELLING = (Property.Kind.TEXT, Property.Kind.URL)


def keep_hidden(dataset: Dataset, before: Run) -> None:
    """Call it in the transaction in which the dataset stops showing that run."""
    now, earlier = Fusion(), Store.kept(before) or Store()
    lost = earlier.without(now.store)
    hidden = now.overrides.hidden_among(lost.node_ids()) if lost.parts else set()
    if not (gone := hidden.difference(now.store.node_ids(hidden) if hidden else ())):
        return
    heirs = _renamed(now, earlier, Store.after(dataset.published), gone)
    if merges_by_key(now):  # An id that joined the record after it was hidden has no override of its own.
        heirs |= all_merges(Fusion(Store.with_staged(before))).with_merged(gone) - gone
    if heirs and (shown := Part(heirs, now).nodes()):
        states = {subject_of(id, Aspect.HIDDEN): True for node in shown for id in node.ids}
        summary = f"Keep {listing([node.name for node in shown])} hidden"
        decide(None, "hide", summary, {KIND: states}, f"{dataset} has dropped the id that a curator hid.")


def _renamed(now: Fusion, earlier: Store, later: Store, gone: set[str]) -> set[str]:
    """The source's new ids that have the name, or half of the texts, that only a hidden id had there."""
    db, properties = earlier.db, now.schema.properties
    telling = ((id, name) for id, (name, _) in now.fields.items() if properties[name].kind in _TELLING)
    fields = db.table({"field": "INT", "property": "TEXT"}, telling)

    def texts(statements: str) -> str:
        facts = f"(SELECT node, unnest(facts) AS fact FROM {statements})"
        return f"(SELECT node, property, fact.value FROM {facts} JOIN {fields} ON field = fact.field)"

    had = db.keep(f"SELECT DISTINCT * FROM {texts(earlier.look_up('statements', gone))}")
    shown = f"(FROM {earlier.statements} WHERE NOT {db.among('node', now.overrides.hidden_among(None))})"
    common = f"(FROM {texts(shown)} SEMI JOIN {had} USING (property, value))"
    own = f"""(SELECT node AS old, property, value, count(*) OVER (PARTITION BY node) AS size
        FROM {had} ANTI JOIN {common} USING (property, value))"""
    new = texts(f"(FROM {later.statements} ANTI JOIN {earlier.statements} USING (node))")
    return set(
        db.column(
            f"""SELECT node FROM {new} JOIN {own} USING (property, value) GROUP BY node, old, size
            HAVING bool_or(property = '{NAME}') OR 2 * count(DISTINCT (property, value)) >= size"""
        )
    )
