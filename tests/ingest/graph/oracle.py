"""The fusion rules as docs/graph.md states them, in plain Python. The SQL must give what these give."""

from collections import Counter, defaultdict
from decimal import Decimal, InvalidOperation

from ingest.graph.fusion import Values


def fused(fusion, statements):
    """The values of a node or an edge, from the facts of each of its statements."""
    votes, terms = defaultdict(Counter), set()
    for facts in statements:
        for field, value in {fact[:2] for fact in facts}:
            if isinstance(value, int):
                terms.add(value)
            else:
                name, priority = fusion.fields[field]
                votes[name][value, priority] += 1
    shown, outvoted = {}, {}
    for name, cast in sorted(votes.items()):
        property = fusion.schema.properties[name]
        key = by_number if property.kind in ("integer", "number") else str
        if property.many:
            shown[name] = sorted({value for value, _ in cast}, key=key)
            continue
        order = sorted(cast, key=lambda vote: (-vote[1], -cast[vote], key(vote[0])))
        ranked = list(dict.fromkeys(value for value, _ in order))
        if property.fuse == "longest":
            ranked.sort(key=lambda value: -len(value))
        if len(ranked) == 1 or property.fuse != "agree":
            shown[name] = [ranked.pop(0)]
        if ranked:
            outvoted[name] = ranked
    return Values(shown, outvoted, terms)


def by_number(text):
    try:
        number = Decimal(text)
    except InvalidOperation:
        return Decimal("Infinity"), text
    return Decimal("Infinity") if number.is_nan() else number, text
