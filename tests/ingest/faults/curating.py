"""Steps of `test_interleaving`: deciding on records, answering proposals, changing what decisions name."""

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from curation.records import decisions
from ingest.models import Source
from kgportal.errors import ConflictError, PortalError
from mappings.history import proposals
from mappings.history.log import undo
from mappings.history.optimistic_lock import version_of
from mappings.models import Decision
from mappings.schema.declarations import declarations
from mappings.schema.edits import delete_element, save_element
from mappings.updates.repairs import replace_concept
from projects.sources import edits as editing
from tests.ingest.faults.model import ACTIVITIES, VOCABULARY_OF, key, vocabulary_of
from tests.ingest.faults.records import REMARK, Ruled, difference, named_by, suits


def has_records(machine):
    return machine.model.stated()


class Curating:
    def record(self, data):
        """Those that are merged or corrected already come up more often."""
        ruled = {each.id for each in self.model.rulings()}
        nodes = sorted(self.model.nodes().items())
        busy = [(id, ids) for id, ids in nodes if ruled.intersection(ids)]
        return data.draw(st.sampled_from(busy * 3 + nodes), "record")

    def living(self):
        return [uri for code in self.model.activities if not self.model.retired(uri := ACTIVITIES + code)]

    @precondition(has_records)
    @rule(data=st.data(), property=st.sampled_from(["name", "remark"]))
    def correct_a_text(self, data, property):
        (id, ids), type = self.record(data), self.model.decided().get(REMARK)
        if property == "remark" and type:
            texts = [text for text in ("7", "soon") if suits(text, type)]
        else:
            property, texts = "name", ["Mine", "Title a", "Title b"]
        text = data.draw(st.sampled_from(texts))
        shown = self.model.corrected(ids, property) or (self.model.titles(ids) if property == "name" else [])
        edits = {} if set(shown) == {text} else {Ruled(each, property): text for each in ids}
        self.attempt(data, lambda user: decisions.correct(user, id, property, [text]), edits)

    @precondition(has_records)
    @rule(data=st.data(), property=st.sampled_from(["activity", "activity", "keyword"]))
    def add_or_take_out_a_concept(self, data, property):
        id, ids = self.record(data)
        shown = {uri for name, uri in self.model.concepts(ids) if name == property}
        approved = [uri for uri, state in self.model.decided().items() if state == "approved"]
        addable = {
            uri for uri in (*self.living(), *approved) if vocabulary_of(uri) == VOCABULARY_OF[property]
        }
        if not shown | addable:
            return
        uri = data.draw(st.sampled_from(sorted(shown | addable)), "concept")
        added, removed, values = self.model.joint(ids, property)
        values |= {
            (answer.concepts[0], name, key(text))
            for name, text, answer in self.model.held(ids)
            if len(answer.concepts) == 1 and self.model.is_candidate(answer.concepts[0])
        }
        state = (
            difference(added - {uri}, removed | {uri}, values)
            if uri in shown
            else difference(added | {uri}, removed - {uri}, values)
        )
        edits = {Ruled(each, property): state for each in ids}
        self.attempt(data, lambda user: decisions.correct(user, id, property, sorted(shown ^ {uri})), edits)

    def corrections(self):
        stated = self.model.stated()
        return [each for each in self.model.rulings() if each.id in stated and each.aspect != "same"]

    @precondition(corrections)
    @rule(data=st.data())
    def follow_the_sources_again(self, data):
        id, aspect = data.draw(st.sampled_from(self.corrections()))
        action, property = ("show", "") if aspect == "hidden" else ("restore", aspect)
        edits = {Ruled(each, aspect): None for each in self.model.group(id)}
        self.attempt(data, lambda user: decisions.decide_records(user, action, [id], property), edits)

    @precondition(has_records)
    @rule(data=st.data())
    def merge_or_hide(self, data):
        shown = [id for id, ids in self.model.nodes().items() if not self.model.hidden(ids)]
        if len(shown) > 1 and data.draw(st.sampled_from([True, True, True, False]), "merge"):
            lead, other = sorted(data.draw(st.permutations(shown))[:2])
            partners = self.model.rulings().get((other, "same"), frozenset()) | {lead}
            self.attempt(
                data, lambda user: decisions.merge(user, [lead, other]), {Ruled(other, "same"): partners}
            )
        else:
            id, ids = self.record(data)
            self.attempt(
                data, lambda user: decisions.hide(user, id), {Ruled(each, "hidden"): True for each in ids}
            )

    @precondition(lambda self: self.model.proposals)
    @rule(data=st.data(), approve=st.sampled_from([True, True, True, False]))
    def answer_a_proposal(self, data, approve):
        proposal = Decision.objects.get(pk=data.draw(st.sampled_from(list(self.model.proposals))))
        changes, decided = self.model.proposals.pop(proposal.pk), self.model.decided()
        overtaken = any(
            id > proposal.pk and each.keys() & changes for id, each in self.model.decisions.items()
        )
        gained = [
            uri for each in changes for uri in named_by({0: changes[each]}) - named_by({0: decided.get(each)})
        ]
        if overtaken or any(map(self.model.vanished, gained)):
            assert proposals.obstacle(proposal)
        if approve and not proposals.obstacle(proposal):
            self.model.decisions[proposals.approve(self.admin, proposal).pk] = changes
            return
        if approve:
            with pytest.raises(ConflictError, match="cannot be approved"):
                proposals.approve(self.admin, proposal)
        undo(self.curator, Decision.objects.get(pk=proposal.pk))

    @precondition(lambda self: self.model.to_repair() and self.living())
    @rule(data=st.data())
    def repair(self, data):
        old, new = (
            data.draw(st.sampled_from(self.model.to_repair())),
            data.draw(st.sampled_from(self.living())),
        )
        self.attempt(data, lambda user: replace_concept(user, old, [new]), self.model.moved([old], [new]))

    # Single steps would seldom line up like this.

    @precondition(has_records)
    @rule(data=st.data())
    def merge_pick_and_undo(self, data):
        self.merge_or_hide(data=data)
        first = next(reversed(self.model.decisions), None)
        self.correct_a_text(data=data, property="name")
        if first:
            self.try_to_undo(Decision.objects.get(pk=first))

    @precondition(has_records)
    @rule(data=st.data(), removed=st.booleans(), again=st.booleans())
    def correct_retire_and_repair(self, data, removed, again):
        self.add_or_take_out_a_concept(data=data, property="activity")
        named = sorted(named_by(self.model.rulings()).intersection(self.living()))
        if not named or len(self.living()) < 2:
            return
        version = dict(self.model.activities)
        code = data.draw(st.sampled_from(named), "retired").removeprefix(ACTIVITIES)
        activity = version.pop(code)
        self.update_vocabulary(version if removed else version | {code: activity._replace(deprecated=1)})
        if again:
            self.add_or_take_out_a_concept(data=data, property="activity")
        self.decisions_that_name_a_retired_concept_are_listed_for_repair()
        if self.model.to_repair():
            self.repair(data=data)

    @rule(name=st.sampled_from(["one", "two"]), entry=st.sampled_from(["course", "lesson", "unit"]))
    def rename_an_entry(self, name, entry):
        source = Source.objects.get(name=name)
        [node] = source.mapping.current().definition["nodes"].values()
        editing.change(None, source, {"nodes": {entry: node}}, checked=True)
        self.entries[name] = entry

    @rule(type=st.sampled_from(["text", "integer", None]))
    def change_the_schema(self, type):
        if type == self.model.decided().get(REMARK):
            return

        def change():
            if type is None:
                return delete_element(None, "properties", "remark")
            seen = version_of(declarations()["properties"].get("remark"))
            return save_element(None, "properties", "remark", {"type": type}, seen)

        if self.model.can_become(type):
            self.note_decision(change(), {REMARK: type})
        else:
            with pytest.raises(PortalError, match=r"corrections|proposals"):
                change()
