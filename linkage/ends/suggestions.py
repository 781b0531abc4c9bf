"""The records that a missing end may mean, by their ids, names and other values."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ingest.graph.edge_ends import EdgeEnd
from ingest.graph.stored import StoredGraph
from mappings.models import NAME, Property
from mappings.models.schema import Schema

MOST = 4
LONGEST = 200
"""Longer texts name nothing."""
LARGEST_BLOCK = 100
"""A beginning, an ending or a word that more records share finds none of them, which bounds the work."""
LEAST_ALIKE = 0.6

_ID = ""
"""In place of a property's name."""
_WORDS = r"list_filter(regexp_split_to_array(lower(strip_accents({})), '[^\pL\pN+#]+'), lambda w: w <> '')"
_WITHOUT_PREFIX = r"regexp_replace(text, '^(https?://.*[/#]|[\w.-]+:)(\S)', '\2')"
_BLOCKS = """list_distinct(['^' || key[:2], '^' || key[:4], '^' || key[:8], '$' || key[-3:], '$' || key[-6:]]
    || list_filter(words, lambda word: length(word) > 2))"""


class Suggestion(NamedTuple):
    id: str
    name: str
    confidence: float
    reason: str


def suggestions(graph: StoredGraph, ends: Collection[EdgeEnd]) -> dict[EdgeEnd, list[Suggestion]]:
    """For each end, the likeliest first. An end with several values needs a record that fits them all."""
    schema = Schema.read()
    found: dict[EdgeEnd, list[Suggestion]] = {}
    for type in {end.type for end in ends}:
        own = [end for end in ends if end.type == type]
        by_text = _by_text(graph, schema, type, {text for end in own for text in end.values})
        found |= {end: _ranked([by_text[text] for text in end.values]) for end in own}
    return found


def _ranked(by_value: list[dict[str, Suggestion]]) -> list[Suggestion]:
    """Records that fit equally well share their confidence."""
    totals = Counter[str]()
    for records in by_value:
        totals.update({id: each.confidence / len(by_value) for id, each in records.items()})
    ties = Counter(totals.values())
    best = sorted(totals, key=lambda id: (-totals[id], id))[:MOST]
    best = [id for id in best if totals[id] > totals[best[0]] / 3]
    described = {id: each for records in by_value for id, each in records.items()}
    return [described[id]._replace(confidence=round(totals[id] / ties[totals[id]], 3)) for id in best]


def _by_text(
    graph: StoredGraph, schema: Schema, type: str, texts: set[str]
) -> dict[str, dict[str, Suggestion]]:
    db = graph.db
    fitting = db.among("type", [name for name in schema.types if schema.is_a(name, type)])
    records = db.keep(f"SELECT n, id, name FROM {graph.records} WHERE {fitting} AND NOT hidden")
    kinds = (Property.Kind.TEXT, Property.Kind.URL)
    naming = [name for name, each in schema.properties.items() if each.kind in kinds and not each.private]
    known = db.keep(
        _keyed(
            f"""(SELECT n, '{_ID}' AS property, id AS text FROM {records} UNION ALL
            SELECT n, property, value FROM {graph.values} SEMI JOIN {records} USING (n)
            WHERE {db.among("property", naming)})"""
        )
    )
    sought = db.keep(_keyed(db.table({"text": "TEXT"}, zip(texts))))
    blocks = f"""SELECT rowid AS k, unnest({_BLOCKS}) AS block
        FROM {known} WHERE property IN ('{_ID}', '{NAME}')"""
    pairs = db.all(
        f"""WITH asked AS (SELECT rowid AS s, unnest({_BLOCKS}) AS block FROM {sought}),
        pairs AS (
            SELECT s, k FROM asked JOIN (
                FROM ({blocks}) SEMI JOIN asked USING (block)
                QUALIFY count(*) OVER (PARTITION BY block) <= {LARGEST_BLOCK}
            ) USING (block)
            UNION
            SELECT a.rowid, b.rowid FROM {sought} a JOIN {known} b USING (key)
            QUALIFY count(*) OVER (PARTITION BY a.rowid) <= {LARGEST_BLOCK}
        ), scored AS (
            SELECT a.text AS sought, n, property, b.text AS found,
                a.text = b.text AS equal, a.whole = b.whole AS same,
                list_has_all(a.words, b.words) OR list_has_all(b.words, a.words) AS contained,
                1 - least(damerau_levenshtein(a.key, b.key), levenshtein(a.sorted, b.sorted))
                    / greatest(strlen(a.key), strlen(b.key)) AS alike,
                a.digits = b.digits AS same_digits, a.digits = a.key AS is_number
            FROM pairs JOIN {sought} a ON a.rowid = s JOIN {known} b ON b.rowid = k
            WHERE contained OR strlen(a.key) / strlen(b.key) BETWEEN {LEAST_ALIKE} AND 1 / {LEAST_ALIKE}
        )
        SELECT sought, id, name, property, found, equal, same, contained, alike, same_digits, is_number
        FROM scored JOIN {records} USING (n)
        WHERE alike = 1 OR (contained OR alike >= {LEAST_ALIKE}) AND NOT is_number
        QUALIFY rank() OVER (PARTITION BY sought
            ORDER BY alike + (contained::INT + same_digits::INT) / 4 DESC) <= {3 * MOST}
        ORDER BY ALL"""
    )
    db.drop(records, known, sought)
    best: dict[str, dict[str, Suggestion]] = defaultdict(dict)
    for text, id, name, *likeness in pairs:
        new = Suggestion(id, name, *_judged(*likeness))
        best[text][id] = max(best[text].get(id, new), new, key=lambda each: each.confidence)
    return best


def _keyed(relation: str) -> str:
    """The query that adds to each `text` the forms in which it is compared."""
    return f"""SELECT *, array_to_string(words, '') AS key, array_to_string(list_sort(words), '') AS sorted,
            array_to_string({_WORDS.format("text")}, '') AS whole,
            regexp_replace(key, '[^0-9]', '', 'g') AS digits
        FROM (SELECT *, {_WORDS.format(_WITHOUT_PREFIX)} AS words FROM {relation})
        WHERE len(words) > 0 AND length(text) <= {LONGEST}"""


def _judged(
    property: str,
    text: str,
    equal: bool,
    same: bool,
    contained: bool,
    alike: float,
    same_digits: bool,
    is_number: bool,
) -> tuple[float, str]:
    """A fixed estimate of how often such a likeness is right, and the likeness in words."""
    its = f"Its {property or 'id'} is “{text}”"
    if alike == 1:
        sure = {_ID: 0.95, NAME: 0.9}.get(property, 0.85) + 0.02 * equal
        # The same number under another prefix is mostly another thing.
        return sure if same else sure - (0.5 if is_number else 0.05), its
    if contained:
        return 0.1 + 0.5 * alike, f"{its}, and one has all the words of the other"
    # Numbers tell the members of a series apart, and short codes differ in one letter by chance.
    return (0.7 * alike**4 if same_digits else 0.15 * alike), f"{its}, which is similar"
