"""The model's records: what merges and corrections make of the rows, as the manual says it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tests.ingest.faults.model import (
    ACTIVITIES,
    PROPERTY_OF,
    Activity,
    Entry,
    Model,
    key,
    key_of_candidate,
    vocabulary_of,
)

REMARK = "the property remark"
"""The subject of the schema's decisions. Only curators fill that property; the state is its type."""


class Ruled(NamedTuple):
    """The subject of a decision on a record."""

    id: str
    aspect: str
    """`same`, `hidden` or a property."""


class Difference(NamedTuple):
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    values: frozenset[tuple[str, str, str]] = frozenset()
    """The URI, property and key of each value that a removed candidate stood for."""


def difference(added, removed, values):
    values = frozenset(each for each in values if each[0] in removed)
    return Difference(frozenset(added), frozenset(removed), values) if added or removed else None


@dataclass
class RecordModel(Model):
    proposals: dict[int, dict] = field(default_factory=dict)
    """What each waiting one would set."""
    last_seen: dict[str, Activity] = field(default_factory=dict)
    """Each activity as the latest version that had it said."""

    def apply(self, version):
        self.activities = version
        self.last_seen |= version

    def stated(self):
        return self.ids("one") | self.ids("two")

    def rulings(self):
        return {subject: state for subject, state in self.decided().items() if isinstance(subject, Ruled)}

    def group(self, id):
        pairs = [{each.id, *others} for each, others in self.rulings().items() if each.aspect == "same"]
        ids = {id}
        for _ in pairs:
            ids = ids.union(*(pair for pair in pairs if pair & ids))
        return sorted(ids)

    def nodes(self):
        """The ids of each record, by the lowest that a row states."""
        stated = self.stated()
        return {min(stated.intersection(ids)): ids for ids in map(self.group, sorted(stated))}

    def corrected(self, ids, aspect):
        """The states of those ids that have one. The first holds."""
        rulings = self.rulings()
        return [rulings[id, aspect] for id in ids if (id, aspect) in rulings]

    def hidden(self, ids):
        return bool(self.corrected(ids, "hidden"))

    def titles(self, ids):
        return [f"Title {id}" for id in ids if id in self.stated()]

    def names(self, ids):
        return self.corrected(ids, "name")[:1] or self.titles(ids)

    def disputed(self, ids):
        return len(set(self.corrected(ids, "name") or self.titles(ids))) > 1

    def joint(self, ids, property):
        """On each concept, the lowest id that says anything decides."""
        wanted = {}
        for each in reversed(self.corrected(ids, property)):
            wanted |= dict.fromkeys(each.added, True) | dict.fromkeys(each.removed, False)
        return Difference(
            *(frozenset(uri for uri in wanted if wanted[uri] == side) for side in (True, False)),
            frozenset().union(*(each.values for each in self.corrected(ids, property))),
        )

    def held(self, ids):
        """The property, text and answer of each of a record's values that was not taken out."""
        out = {each[1:] for name in ("activity", "keyword") for each in self.joint(ids, name).values}
        return [
            (property, text, answer)
            for (source, property, text), answer in self.answers().items()
            if any(row.id in ids and text in getattr(row, property) for row in self.rows(source))
            if (property, key(text)) not in out
        ]

    def concepts(self, ids):
        uris = {uri for *_, answer in self.held(ids) for uri in answer.concepts}
        links = {(PROPERTY_OF[vocabulary_of(uri)], uri) for uri in uris}
        joint = {property: self.joint(ids, property) for property in ("activity", "keyword")}
        links = {link for link in links if not any(link[1] in each.removed for each in joint.values())}
        return links | {(name, uri) for name in joint for uri in joint[name].added if not self.vanished(uri)}

    def retired(self, uri):
        activity = self.activities.get(uri.removeprefix(ACTIVITIES))
        return self.vanished(uri) or bool(activity and activity.deprecated)

    def to_repair(self):
        return sorted({*filter(self.retired, named_by(self.decided())), *self._superseded()})

    def _superseded(self):
        """Candidates that corrections name, which no value has and which spell an activity."""
        living = {code: each for code, each in self.activities.items() if not each.deprecated}
        spellings = {
            key(text) for code, each in living.items() for text in (ACTIVITIES + code, code, *each[:3])
        }
        return [
            uri
            for uri in filter(self.is_candidate, named_by(self.rulings()))
            if uri not in self.concept_uses() and key_of_candidate(uri) in spellings
            if ("@keyword", "key", key_of_candidate(uri)) not in self.decided()
        ]

    def moved(self, concepts, goals):
        edits = super().moved(concepts, goals)
        for subject, state in self.rulings().items():
            if isinstance(state, Difference) and (state.added | state.removed) & set(concepts):
                added = {new for old in state.added for new in (goals if old in concepts else [old])}
                added -= state.removed - set(concepts)
                removed = {old for old in state.removed if old not in concepts or old in self.candidates()}
                for old in state.removed & set(concepts):
                    removed |= set(goals) - self._left_in(subject, old)
                edits[subject] = difference(added, removed - added, state.values)
        return edits

    def _left_in(self, subject, old):
        """What the record had from other values when the curator took a concept out."""
        if activity := self.last_seen.get(code := old.removeprefix(ACTIVITIES)):
            spellings = {key(text) for text in (old, code, *activity[:3])}
        else:
            spellings = {key_of_candidate(old)}
        age = {each: id for id, subjects in self.decisions.items() for each in subjects}
        return {
            uri
            for _, text, answer in self.held(self.group(subject.id))
            if (age[answer.rule] < age[subject] if answer.rule else key(text) not in spellings)
            for uri in answer.concepts
        }

    def remarks(self):
        """Those in force, and those that are proposed."""
        every = [self.decided(), *self.proposals.values()]
        return [
            state for each in every for subject, state in each.items() if _is(subject, "remark") and state
        ]

    def can_become(self, type):
        """Whether the property `remark` can be given this type or, for None, deleted."""
        return all(suits(text, type) for text in self.remarks())

    def can_undo(self, decision):
        own = self.decisions[decision]
        later = [each for id, each in self.decisions.items() if id > decision] + list(self.proposals.values())
        earlier = {
            subject: state
            for id, each in self.decisions.items()
            if id < decision
            for subject, state in each.items()
        }
        set_later = [{subject: state for subject, state in each.items() if state} for each in later]
        if not super().can_undo(decision):
            return False
        if own.get(REMARK):
            used = any(_is(subject, "remark") for each in set_later for subject in each)
            return not used and self.can_become(earlier.get(REMARK))
        merged = {subject.id for subject in own if _is(subject, "same")}
        if any(merged & _ruled_together(each) for each in set_later):
            return False
        back = [earlier.get(subject) for subject in own if _is(subject, "remark")]
        return all(suits(text, self.decided().get(REMARK)) for text in back if text)


def suits(text, type):
    return type == "text" or (type == "integer" and text.isdigit())


def named_by(edits):
    """The concepts that rules and corrections name."""
    rules = {uri for state in edits.values() if isinstance(state, Entry) for uri in state.concepts}
    return rules.union(
        *(side for state in edits.values() if isinstance(state, Difference) for side in state[:2])
    )


def _is(subject, aspect):
    return isinstance(subject, Ruled) and subject.aspect == aspect


def _ruled_together(edits):
    """The ids that got the same correction as another, as those of a merged record do."""
    rulings = {
        each: state for each, state in edits.items() if isinstance(each, Ruled) and each.aspect != "same"
    }
    alike = [(each.aspect, state) for each, state in rulings.items()]
    return {each.id for each, state in rulings.items() if alike.count((each.aspect, state)) > 1}
