"""The fusion rules as docs/graph.md states them, in plain Python. The SQL must give what these give."""

import re
from collections import Counter, defaultdict
from decimal import MAX_PREC, Decimal, InvalidOperation, localcontext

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
        if property.fuse == "sum":
            stated = (
                value for facts in statements for field, value, _ in facts if fusion.fields[field][0] == name
            )
            shown |= {name: [total]} if (total := sum_of(stated)) else {}
            continue
        order = sorted(cast, key=lambda vote: (-vote[1], -cast[vote], key(vote[0])))
        ranked = list(dict.fromkeys(value for value, _ in order))
        if property.fuse in ("min", "max"):
            sizes = {value: size for value in ranked if (size := size_of(value, property.kind)) is not None}
            shown[name] = [{"min": min, "max": max}[property.fuse](sizes, key=sizes.get, default=ranked[0])]
            continue
        if property.fuse == "longest":
            ranked.sort(key=lambda value: -len(value))
        if len(ranked) == 1 or property.fuse != "agree":
            shown[name] = [ranked.pop(0)]
        if ranked:
            outvoted[name] = ranked
    return Values(shown, outvoted, terms)


def size_of(text, kind):
    if kind == "date":
        return text if re.fullmatch(r"\d{4}(-\d\d){0,2}", text) else None
    return number if (number := by_number(text)[0]).is_finite() else None


def sum_of(values):
    numbers = [size_of(value, "number") for value in values if isinstance(value, str)]
    if not (numbers := [number for number in numbers if number is not None]):
        return None
    with localcontext(prec=MAX_PREC):
        total = sum(numbers).normalize()
    return format(total, "f" if -7 < total.adjusted() < 21 else "e")


def by_number(text):
    try:
        number = Decimal(text)
    except InvalidOperation:
        return Decimal("Infinity"), text
    return Decimal("Infinity") if number.is_nan() else number, text
