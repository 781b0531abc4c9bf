"""Runs, rollbacks, decisions, proposals, undos, renames, schema changes and new versions, in any order.

After each step the portal shows what the model says, so each standing decision has its effect or is listed
for repair. At the end everything is undone, which must leave the graph of a fresh ingestion.

KGPORTAL_TEST_EXAMPLES=500 makes a longer search, from a random seed.
"""

import os
import re
import sys
from collections import Counter
from contextlib import ExitStack, suppress

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from ingest.graph.index.upkeep import catch_up
from ingest.models import Note, Run, Source
from ingest.runs import execution, holds, publication, queue
from ingest.store.reading import Store
from kgportal.errors import ConflictError, PortalError
from kgportal.jobs import runner
from kgportal.models import Project, Role
from mappings.decisions.candidates import approve
from mappings.decisions.choice import Choice, map_or_reject
from mappings.decisions.unused import clear_unused
from mappings.history import table_entries
from mappings.history.log import undo, undo_all
from mappings.models import Decision, Field, Term
from mappings.tables import edits as editing
from mappings.updates.repairs import flagged
from tests.fixtures.accounts import account
from tests.fixtures.index import stored_conflicts, stored_records
from tests.ingest.faults.curating import Curating
from tests.ingest.faults.model import ACTIVITIES, Activity, Entry, Row, key, key_of_candidate
from tests.ingest.faults.records import RecordModel
from vocabularies.imports import import_skos
from vocabularies.models import Concept, Vocabulary

EXAMPLES = int(os.environ.get("KGPORTAL_TEST_EXAMPLES", 0))
HOLD_FROM_NODES = 2
HEADER = ",".join(["title", *Row._fields])
PROJECT = """
    name: Interleaving
    base_iri: https://example.org/test/
    vocabularies:
      activities: {closed: true}
      places: {}
    types:
      Course: {}
    properties:
      year: {type: integer}
      activity: {vocabularies: [activities]}
      place: {vocabularies: [places]}
    """
SOURCE = """
    fetch: {file: %s.csv}
    nodes:
      course:
        type: Course
        id: id
        name: title
        properties:
          year: year
          activity: {column: activity, split: "|"%s}
          keyword: {column: keyword, split: "|"%s}
          place: {column: place, split: "|"%s}
    """
PREFIXES = """
    @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
    """

WORDS = ["Text mining", "text-mining", "maps", "MAPS", "ner", "oslo"]
CODES = ["ner", "a1", "a2"]


def some(choices, least=0):
    return st.lists(st.sampled_from(choices), min_size=least, max_size=2, unique=True)


NAMES = st.sampled_from(["one", "two"])
ROW = st.builds(
    Row,
    st.sampled_from(["a", "b", "c", ""]),
    st.sampled_from(["2020", "soon"]),
    some([*WORDS, f"{ACTIVITIES}a1"]),
    some(WORDS),
    some(WORDS[2:]),
)
LABEL = st.sampled_from(["Maps", "maps", "Text mining", "NER", "Other"])
VERSION = st.dictionaries(
    st.sampled_from(CODES), st.builds(Activity, LABEL, LABEL, LABEL, st.sampled_from([0, 0, 1])), min_size=1
)
STAGES = st.sampled_from(["Reading", "Counting", "Resolving values", "Publishing"])
COLLISION = re.compile("was already decided|was itself (mapped|rejected)")
"""The refusals of a rule that an earlier table overrides, or that names a candidate which was decided."""


class Killed(BaseException):
    """Passes every handler, and so leaves a run as the death of its worker would."""


class Interleaving(Curating, RuleBasedStateMachine):
    def __init__(self, catalogue):
        super().__init__()
        self.catalogue, self.model = catalogue, RecordModel()
        self.entries = dict.fromkeys(self.model.runs, "course")
        """What each source's node entry is called now."""
        self.unfinished = {}
        """By source: a run that is held or has lost its worker, and what it read."""
        self.begin_transaction()
        self.curator, self.admin = account(Role.CURATOR), account(Role.ADMIN)
        # Only the curator's decisions wait; those of the command, with no user, apply at once.
        Project.objects.update(needs_approval=True)

    def begin_transaction(self):
        self.stack = ExitStack()
        self.stack.enter_context(transaction.atomic())
        self.stack.callback(transaction.set_rollback, True)

    def teardown(self):
        try:
            if sys.exception() is None and self.model.activities:
                self.undoing_everything_gives_a_fresh_ingestion()
        finally:
            self.stack.close()

    def undoing_everything_gives_a_fresh_ingestion(self):
        undo_all(None, Decision.objects.awaiting())
        undo_all(None, Decision.objects.standing())
        undone, model = self.unlabelled_graph(), self.model
        self.stack.close()
        self.begin_transaction()
        self.model, self.unfinished = RecordModel(), {}
        self.update_vocabulary(model.activities)
        for name in model.runs:
            self.run(name, model.rows(name))
        assert undone == self.unlabelled_graph()

    def unlabelled_graph(self):
        """The spelling that labels a candidate is the one thing that depends on the order of runs."""
        graph = self.catalogue.graph()
        for node in graph.nodes.values():
            if node.get("candidate"):
                node["name"] = key(node["name"])
        return graph

    @initialize(version=VERSION, one=st.lists(ROW, min_size=2, max_size=3), two=st.lists(ROW, max_size=3))
    def begin(self, version, one, two):
        self.update_vocabulary(version)
        self.run("one", one)
        self.run("two", two)

    # Runs

    @rule(name=NAMES, data=st.data(), event=st.sampled_from(["", "", "cancel", "error", "kill", "decide"]))
    def run_source(self, name, data, event):
        kept = [row for row in self.model.rows(name) if data.draw(st.booleans(), "kept")]
        rows = data.draw(st.permutations(kept + data.draw(st.lists(ROW, max_size=2), "new")), "rows")
        if name in self.unfinished and self.unfinished[name][0].status == "running":
            self.abandon(name)
        stages = {data.draw(STAGES, "stage")} if event else set()

        def interrupt(run):
            if run.doing not in stages:
                return
            stages.clear()
            self.the_graph_is_the_models()
            if event == "cancel":
                queue.cancel(None, Run.objects.get(pk=run.pk))
            elif event == "decide" and self.model.candidates():
                self.decide_candidates(data)
            elif event in ("error", "kill"):
                raise OSError("No space left on device") if event == "error" else Killed

        stopped = {"cancel": "cancelled", "error": "failed", "kill": "running"}.get(event)
        self.run(name, rows, interrupt, lambda: None if stages else stopped)

    def run(self, name, rows, watcher=None, stopped=lambda: None):
        lines = [",".join([f"Title {row.id}", row.id, row.year, *map("|".join, row[2:])]) for row in rows]
        self.catalogue.write(f"{name}.csv", "\n".join([HEADER, *lines, ""]))
        run = queue.enqueue(None, Source.objects.get(name=name))
        with suppress(Killed):
            execution.execute(run.pk, watcher, shared=False)
        self.note_end(name, run, rows, stopped())

    def note_end(self, name, run, rows, status=None):
        old = self.model.ids(name)
        held = len(old) >= HOLD_FROM_NODES and len(old - {row.id for row in rows}) > len(old) / 2
        run.refresh_from_db()
        # Which fields count as emptied has tests of its own.
        held = held or (old and not any(row.id for row in rows)) or "has emptied" in run.error
        assert run.status == (status or ("held" if held else "succeeded")), run.error
        self.unfinished.pop(name, None)
        if run.status == "succeeded":
            self.model.runs[name][run.pk] = rows
        elif run.status in ("held", "running"):
            self.unfinished[name] = run, rows

    def abandon(self, name):
        queue.cancel(None, self.unfinished.pop(name)[0])

    @precondition(lambda self: self.unfinished)
    @rule(data=st.data())
    def confirm_or_resume(self, data):
        name = data.draw(st.sampled_from(sorted(self.unfinished)))
        run, rows = self.unfinished[name]
        if run.status == "held":
            publication.confirm(None, run)
            self.note_end(name, run, rows, "succeeded")
        else:
            runner.release(run)
            execution.execute(run.pk, shared=False)
            self.note_end(name, run, rows)

    @precondition(lambda self: all(self.model.runs.values()))
    @rule(name=NAMES, data=st.data())
    def roll_back(self, name, data):
        runs = self.model.runs[name]
        run = Run.objects.get(pk=data.draw(st.sampled_from(list(runs)[::-1])))
        if name in self.unfinished:
            with pytest.raises(ConflictError):
                publication.roll_back(None, run)
            self.abandon(name)
        publication.roll_back(None, run)
        self.model.runs[name] = {id: rows for id, rows in runs.items() if id < run.pk}

    # Curating

    @rule(version=VERSION)
    def update_vocabulary(self, version):
        concepts = "".join(
            f'<{ACTIVITIES}{code}> a skos:Concept ; skos:prefLabel "{each.english}"@en, "{each.german}"@de ; '
            f'skos:altLabel "{each.synonym}"@en {"; owl:deprecated true" * each.deprecated} .\n'
            for code, each in version.items()
        )
        import_skos(Vocabulary.objects.get(code="activities"), "a.ttl", (PREFIXES + concepts).encode())
        self.model.apply(version)

    def goals(self, data, besides=()):
        """None, which means ignoring or rejecting, or some concepts of any vocabulary."""
        keys = set(map(key_of_candidate, besides))
        choices = [ACTIVITIES + code for code in self.model.activities]
        choices += [uri for uri, state in self.model.decided().items() if state == "approved"]
        choices += [uri for uri in self.model.candidates() if key_of_candidate(uri) not in keys]
        return data.draw(some(choices), "goals")

    def note_decision(self, decision, edits):
        changes = self.model.changes(edits)
        assert bool(decision) == bool(changes)
        if decision:
            (self.model.proposals if decision.proposed else self.model.decisions)[decision.pk] = changes

    def attempt(self, data, decide, edits):
        """Decide or propose. The invariants show that a refusal has changed nothing."""
        user = data.draw(st.sampled_from([None, None, None, self.curator]), "who")
        try:
            self.note_decision(decide(user), edits)
        except ConflictError as refusal:
            rival = self.model.proposals and re.search("[Pp]roposal", str(refusal))
            if self.model.changes(edits) and not rival and not COLLISION.search(str(refusal)):
                raise

    @rule(
        table=st.sampled_from(["own", "@activity", "@keyword", "@place", "@one:activity", "@two:place"]),
        match=st.sampled_from(["key", "exact", "pattern"]),
        value=st.sampled_from(WORDS),
        data=st.data(),
    )
    def put_entry(self, table, match, value, data):
        value, goals = "[mo].*" if match == "pattern" else value, self.goals(data)
        put, lookup = (
            [table_entries.TableEntry.of(value, match, goals)],
            key(value) if match == "key" else value,
        )
        edits = {(table, match, lookup): Entry(value, tuple(goals))}
        self.attempt(data, lambda user: editing.edit(user, self.table(table), put=put), edits)

    def table(self, name):
        return table_entries.table_named(self.stored_name(name))

    def stored_name(self, table):
        source, limited, property = table.partition(":")
        return f"{source}:{self.entries[source[1:]]}.{property}" if limited else table

    def subjects(self):
        return [subject for subject, state in self.model.decided().items() if isinstance(state, Entry)]

    @precondition(subjects)
    @rule(data=st.data())
    def remove_entry(self, data):
        table, match, lookup = subject = data.draw(st.sampled_from(self.subjects()))
        gone = table_entries.TableEntry.of(lookup, match, [])
        self.attempt(data, lambda user: editing.edit(user, self.table(table), remove=[gone]), {subject: None})

    @precondition(lambda self: self.model.candidates())
    @rule(data=st.data())
    def decide_candidates(self, data):
        chosen = data.draw(some(self.model.candidates(), least=1), "candidates")
        if data.draw(st.booleans(), "approve"):
            self.attempt(data, lambda user: approve(user, chosen), dict.fromkeys(chosen, "approved"))
        else:
            goals = self.goals(data, besides=chosen)
            edits = self.model.redirection(chosen, goals)
            self.attempt(data, lambda user: map_or_reject(user, Choice(chosen), goals), edits)

    def plain_candidates(self):
        """The values that are candidates, in fields where no rule answers for any spelling of them."""
        answers = self.model.answers()
        ruled = {(*term[:2], key(term[2])) for term, answer in answers.items() if answer.rule}
        named = {uri for answer in answers.values() if answer.rule for uri in answer.concepts}
        return sorted(
            (term, answer.concepts[0])
            for term, answer in answers.items()
            if answer.state == "candidate" and (*term[:2], key(term[2])) not in ruled
            if answer.concepts[0] not in named
        )

    @precondition(plain_candidates)
    @rule(data=st.data())
    def decide_in_one_field(self, data):
        (source, property, text), uri = data.draw(st.sampled_from(self.plain_candidates()))
        goals = self.goals(data, besides=[uri])
        field = Field.objects.get(mapping__name=source, property__name=property)
        # Any of the field's spellings may stand for the rule.
        spelled = field.terms.used().filter(links__concept__uri=uri).values_list("text", flat=True)
        subject, value = (f"@{source}:{property}", "key", key(text)), list(spelled)[-1]
        edits = {subject: Entry(value, tuple(goals))}
        self.attempt(data, lambda user: map_or_reject(user, Choice([uri]), goals, field=field), edits)

    def waiting(self):
        answers = self.model.answers()
        return sorted({term[1:] for term in answers if answers[term].state in ("ambiguous", "stale")})

    @precondition(waiting)
    @rule(data=st.data())
    def decide_values(self, data):
        chosen, goals, edits = data.draw(some(self.waiting(), least=1)), self.goals(data), {}
        for property, text in chosen:
            edits |= self.model.settlement(property, text, goals)
        self.attempt(data, lambda user: map_or_reject(user, Choice(values=chosen), goals), edits)

    @precondition(lambda self: self.model.decisions)
    @rule(data=st.data())
    def undo(self, data):
        self.try_to_undo(Decision.objects.get(pk=data.draw(st.sampled_from(list(self.model.decisions)))))

    def try_to_undo(self, decision):
        if not self.model.can_undo(decision.pk):
            with pytest.raises(PortalError, match=r"Undo that one first|withdrawn|remark"):
                undo(None, decision)
            return
        try:
            undo(None, decision)
        except ConflictError as refusal:
            if not COLLISION.search(str(refusal)):
                raise
        else:
            del self.model.decisions[decision.pk]

    @rule()
    def tidy_up(self):
        with suppress(ConflictError):
            clear_unused(None)
        catch_up()
        assert set(stored_records()) == self.model.nodes().keys()
        assert {each.node for each in stored_conflicts() if each.property == "name"} == {
            id
            for id, ids in self.model.nodes().items()
            if self.model.disputed(ids) and not self.model.hidden(ids)
        }

    # What always holds

    @invariant()
    def the_graph_is_the_models(self):
        """So it depends on no order, and shows no part of a run that has not succeeded."""
        graph, model = self.catalogue.graph(), self.model
        shown = {id: ids for id, ids in model.nodes().items() if not model.hidden(ids)}
        links = {(id, *link) for id, ids in shown.items() for link in model.concepts(ids)}
        assert graph.records() == shown.keys()
        assert set(graph.edges) == links
        assert {id for id, node in graph.nodes.items() if node.get("candidate")} == {
            uri for *_, uri in links if model.is_candidate(uri)
        }
        for id, ids in shown.items():
            assert graph.nodes[id]["name"] in model.names(ids)
            assert str(graph.nodes[id].get("remark", "")) == (model.corrected(ids, "remark") or [""])[0]

    @invariant()
    def decisions_that_name_a_retired_concept_are_listed_for_repair(self):
        listed = flagged(Vocabulary.objects.get(code="activities")).values_list("uri", flat=True)
        assert sorted(listed) == self.model.to_repair()

    @invariant()
    def statements_trace_to_their_source_run_and_row(self):
        store, sources = Store.live(), dict(Run.objects.values_list("id", "dataset__name"))
        stated = store.db.all(
            f"SELECT run, number, node FROM {store.statements} JOIN {store.rows} USING (row_id)"
        )
        traces = [(sources[each[0]], *each) for each in stated]
        for source, run, row, node in traces:
            assert self.model.runs[source][run][row - 2].id == node
        assert Counter((source, node) for source, _, _, node in traces) == Counter(
            (source, row.id) for source in self.model.runs for row in self.model.rows(source) if row.id
        )

    @invariant()
    def values_trace_to_their_rule_and_stored_counts_are_right(self):
        columns = ["field__mapping__name", "field__property__name", "text", "uses", "state"]
        terms = Term.objects.used().values_list(*columns, "rule__table__name", "rule__match", "rule__lookup")
        uses = self.model.uses()
        assert set(terms) == {
            (
                *term,
                uses[term],
                answer.state,
                *([self.stored_name(answer.rule[0]), *answer.rule[1:]] if answer.rule else [None] * 3),
            )
            for term, answer in self.model.answers().items()
        }
        assert dict(Concept.objects.exclude(uses=0).values_list("uri", "uses")) == self.model.concept_uses()
        assert sorted(Concept.objects.awaiting().values_list("uri", flat=True)) == self.model.candidates()

    @invariant()
    def what_is_dropped_is_counted_and_logged(self):
        for source in Source.objects.exclude(published=None).select_related("published"):
            run, rows = source.published, dict(enumerate(self.model.rows(source.name), 2))
            rejected = [("record", at) for at, row in rows.items() if not row.id]
            dropped = [("value", at) for at, row in rows.items() if row.year == "soon" or not row.id]
            notes = Note.objects.of(run).filter(kind__in=["record", "value"]).exclude(reason="")
            assert sorted(notes.values_list("kind", "row")) == rejected + dropped
            assert (run.records, run.rejected, run.dropped) == (len(rows), len(rejected), len(dropped))
            assert run.nodes == len(self.model.ids(source.name))


class OnRecords(Interleaving):
    """With three records from the start and fewer kinds of step, decisions on them meet more often."""

    put_entry = remove_entry = decide_values = run_source = roll_back = rename_an_entry = None

    @initialize(labels=st.lists(LABEL, min_size=3, max_size=3), rows=st.lists(ROW, min_size=3, max_size=3))
    def begin(self, labels, rows):
        self.update_vocabulary(
            {code: Activity(each, each, each, 0) for code, each in zip(CODES, labels, strict=True)}
        )
        self.run("one", [row._replace(id=id) for id, row in zip("abc", rows, strict=True)])


@pytest.fixture
def project(catalogue, monkeypatch):
    monkeypatch.setattr(holds, "HOLD_FROM_NODES", HOLD_FROM_NODES)
    (catalogue.folder / "sources/courses.yaml").unlink()
    (catalogue.folder / "tables/activities.csv").unlink()
    catalogue.write("project.yaml", PROJECT)
    catalogue.write("tables/own.csv", "value,concept\n")
    catalogue.write("sources/one.yaml", SOURCE % ("one", ", table: own", "", ""))
    catalogue.write(
        "sources/two.yaml", SOURCE % ("two", "", ", unmatched: ignore", ", unmatched: {vocabulary: places}")
    )
    catalogue.load()
    return catalogue


@pytest.fixture
def machine(project):
    machine = Interleaving(project)
    yield machine
    machine.teardown()


def test_a_value_that_fell_back_on_a_keyword_follows_a_candidate_that_its_own_vocabulary_gains(machine):
    rows = [Row("a", "2020", [], [], ["oslo"])]
    machine.run("one", rows)
    keywords = machine.model.candidates()
    machine.note_decision(approve(None, keywords), dict.fromkeys(keywords, "approved"))
    machine.run("two", rows)
    machine.the_graph_is_the_models()


def test_a_value_lets_go_of_a_candidate_whose_only_maker_has_found_another(machine):
    machine.run("two", [Row("a", "2020", [], ["oslo"], [])])
    machine.run("one", [Row("b", "2020", [], [], ["oslo"])])
    machine.run("two", [Row("a", "2020", [], ["oslo"], ["oslo"])])
    machine.the_graph_is_the_models()


def test_an_undo_brings_back_a_rule_whose_candidate_was_cleared_meanwhile(machine):
    machine.run("one", [Row("a", "2020", [], ["oslo"], [])])
    table, entry = (
        table_entries.table_named("own"),
        table_entries.TableEntry.of("maps", "key", machine.model.candidates()),
    )
    editing.edit(None, table, put=[entry])
    removal = editing.edit(None, table, remove=[entry])
    machine.run("one", [Row("a", "2020", ["maps"], [], [])])
    clearing = clear_unused(None)
    undo(None, removal)
    undo(None, clearing)
    assert machine.catalogue.graph().links("a") == {("keyword", "oslo")}


def test_clearing_is_undone_although_the_candidate_has_come_and_gone_again(machine):
    def run_with(keyword):
        machine.run("one", [Row("a", "2020", [], [keyword], [])])

    run_with("oslo")
    run_with("maps")
    clearing = clear_unused(None)
    run_with("oslo")
    run_with("maps")
    undo(None, clearing)
    assert Concept.objects.keyed(["oslo"]).get().uses == 0


@pytest.mark.parametrize(("machine_class", "examples"), [(Interleaving, 6), (OnRecords, 5)])
def test_any_order_of_events_leaves_what_the_model_says(project, machine_class, examples):
    run_state_machine_as_test(
        lambda: machine_class(project),
        settings=settings(
            max_examples=EXAMPLES or examples,
            stateful_step_count=30,
            derandomize=not EXAMPLES,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
            # Shrinking would take many minutes, and the steps that are printed are few.
            phases=[Phase.generate],
        ),
    )
