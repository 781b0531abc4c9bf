"""What a portal should show, worked out afresh from its inputs and standing decisions.

It follows the manual's rule for resolving a value, and shares no code with the portal.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote_plus, unquote_plus

ACTIVITIES = "http://example.org/activities/"
OPEN = "https://example.org/test/vocabularies/"
KEYWORDS, PLACES = "sshoc-keyword", "places"
VOCABULARY_OF = {"activity": "activities", "place": PLACES, "keyword": KEYWORDS}
PROPERTY_OF = {vocabulary: property for property, vocabulary in VOCABULARY_OF.items()}

FIELD_TABLES = {("one", "activity"): "own"}
POLICIES = {("two", "place"): PLACES, ("two", "keyword"): "ignore"}
"""By source and property. Other fields try their unmatched values as keywords."""


class Row(NamedTuple):
    id: str
    year: str
    activity: list[str]
    keyword: list[str]
    place: list[str]


class Activity(NamedTuple):
    english: str
    german: str
    synonym: str
    deprecated: bool


class Entry(NamedTuple):
    value: str
    concepts: tuple[str, ...]


class Answer(NamedTuple):
    state: str
    concepts: tuple[str, ...] = ()
    rule: tuple[str, str, str] | None = None


def key(text):
    return " ".join(re.sub(r"(?<=[^\W_])[-_](?=[^\W_])", " ", text.casefold()).split())


def candidate(vocabulary, text):
    return f"{OPEN}{vocabulary}/{quote_plus(key(text))}"


def vocabulary_of(uri):
    return "activities" if uri.startswith(ACTIVITIES) else uri.split("/")[-2]


def key_of_candidate(uri):
    return unquote_plus(uri.rpartition("/")[2])


@dataclass
class Model:
    activities: dict[str, Activity] = field(default_factory=dict)
    """The vocabulary's present version, by code."""
    runs: dict[str, dict[int, list[Row]]] = field(default_factory=lambda: {"one": {}, "two": {}})
    """What each source's standing runs read, by their id."""
    decisions: dict[int, dict] = field(default_factory=dict)
    """What each standing one set: `(table, match, lookup)` to an entry or None, a URI to `approved`.

    A field's own table is called `@SOURCE:PROPERTY`, whatever the name of the entry.
    """

    def rows(self, source):
        return next(reversed(self.runs[source].values()), [])

    def ids(self, source):
        return {row.id for row in self.rows(source) if row.id}

    def decided(self):
        merged = {subject: state for each in self.decisions.values() for subject, state in each.items()}
        return {subject: state for subject, state in merged.items() if state}

    def changes(self, edits):
        now = self.decided()
        return {subject: state for subject, state in edits.items() if now.get(subject) != state}

    def can_undo(self, decision):
        later = [subjects for id, subjects in self.decisions.items() if id > decision]
        return not any(self.decisions[decision].keys() & subjects for subjects in later)

    def uses(self):
        """How many records hold each source, property and text."""
        return Counter(
            (source, property, text)
            for source in self.runs
            for row in self.rows(source)
            for property in VOCABULARY_OF
            for text in set(getattr(row, property))
            if row.id
        )

    def answers(self):
        """A candidate can be matched for as long as a value makes it, and a value that matches makes none."""
        made = set()
        for vocabulary in (PLACES, KEYWORDS):
            makers = [term for term in self.uses() if POLICIES.get(term[:2], KEYWORDS) == vocabulary]
            made |= {
                candidate(vocabulary, term[2])
                for term in makers
                if self._resolve(*term, made) == Answer("candidate", (candidate(vocabulary, term[2]),))
            }
        return {term: self._resolve(*term, made) for term in self.uses()}

    def links(self):
        answers = self.answers()
        return {
            (row.id, PROPERTY_OF[vocabulary_of(uri)], uri)
            for source in self.runs
            for row in self.rows(source)
            for property in VOCABULARY_OF
            for text in getattr(row, property)
            if row.id
            for uri in answers[source, property, text].concepts
        }

    def concept_uses(self):
        """How many rows hold any spelling of each concept."""
        answers = self.answers()
        return Counter(
            concept
            for source in self.runs
            for row in self.rows(source)
            if row.id
            for concept in {
                concept
                for property in VOCABULARY_OF
                for text in getattr(row, property)
                for concept in answers[source, property, text].concepts
            }
        )

    def candidates(self):
        return sorted(filter(self.is_candidate, self.concept_uses()))

    def is_candidate(self, uri):
        return uri.startswith(OPEN) and uri not in self.decided()

    def vanished(self, uri):
        return uri.startswith(ACTIVITIES) and uri.removeprefix(ACTIVITIES) not in self.activities

    def moved(self, concepts, goals):
        """The edits by which all that names these concepts names the goals instead."""
        edits = {}
        for subject, entry in self.decided().items():
            if isinstance(entry, Entry):
                moved = [new for old in entry.concepts for new in (goals if old in concepts else [old])]
                edits[subject] = entry._replace(concepts=tuple(dict.fromkeys(moved)))
        return edits

    def redirection(self, candidates, goals):
        """The edits by which every value leaves the candidates, for the goals or for nothing."""
        edits = self.moved(candidates, goals)
        for each in map(key_of_candidate, candidates):
            edits["@keyword", "key", each] = Entry(each, tuple(goals))
        return edits

    def settlement(self, property, text, goals):
        """An ambiguous value gets a rule for its spelling. A rule whose concept has vanished is mended."""
        edits = {}
        for (_, *value), answer in self.answers().items():
            if value == [property, text] and answer.state == "ambiguous":
                edits[f"@{property}", "exact", text] = Entry(text, tuple(goals))
            elif value == [property, text] and answer.state == "stale":
                entry = self.decided()[answer.rule]
                kept = [uri for uri in entry.concepts if goals and not self.vanished(uri)]
                edits[answer.rule] = entry._replace(concepts=tuple(dict.fromkeys([*kept, *goals])))
        return edits

    def _resolve(self, source, property, text, made):
        policy = POLICIES.get((source, property), KEYWORDS)
        answer = (
            self._by_table(f"@{source}:{property}", text)
            or self._by_table(FIELD_TABLES.get((source, property)), text)
            or self._by_table(f"@{property}", text)
            or self._by_vocabulary(VOCABULARY_OF[property], text, made)
        )
        if answer or policy == "ignore":
            return answer or Answer("ignored")
        return (
            self._by_table("@keyword", text)
            or self._by_vocabulary(policy, text, made)
            or Answer("candidate", (candidate(policy, text),))
        )

    def _by_table(self, table, text):
        decided = self.decided()
        patterns = [
            each for each in decided if each[:2] == (table, "pattern") and re.fullmatch(each[2], text, re.I)
        ]
        for subject in [(table, "exact", text), (table, "key", key(text)), *patterns]:
            if entry := decided.get(subject):
                if any(map(self.vanished, entry.concepts)):
                    return Answer("stale", rule=subject)
                if entry.concepts and all(map(self.is_candidate, entry.concepts)):
                    return Answer("candidate", entry.concepts, subject)
                return Answer("mapped" if entry.concepts else "ignored", entry.concepts, subject)
        return None

    def _by_vocabulary(self, vocabulary, text, made):
        if vocabulary != "activities":
            if (uri := candidate(vocabulary, text)) in self.decided():
                return Answer("mapped", (uri,))
            return Answer("candidate", (uri,)) if uri in made else None
        living = {code: each for code, each in self.activities.items() if not each.deprecated}
        for spellings, compared in [
            (lambda code, each: [ACTIVITIES + code], str),
            (lambda code, each: [code], str),
            (lambda code, each: [code, each.english], key),
            (lambda code, each: [each.german], key),
            (lambda code, each: [each.synonym], key),
        ]:
            texts = {ACTIVITIES + code: spellings(code, each) for code, each in living.items()}
            hits = [uri for uri, own in texts.items() if compared(text) in map(compared, own)]
            exact = [uri for uri in hits if text in texts[uri]]
            if hits:
                chosen = exact if len(exact) == 1 else hits
                return Answer("mapped", tuple(chosen)) if len(chosen) == 1 else Answer("ambiguous")
        return None
