from collections.abc import Sequence

SHOWN = 3


def listing(things: Sequence[object]) -> str:
    """A few names for a decision's summary: “a”, “b”, “c” and 12 more."""
    names = [f"“{text if len(text := str(thing)) <= 80 else text[:79] + '…'}”" for thing in things[:SHOWN]]
    if len(things) > SHOWN:
        names.append(f"{len(things) - SHOWN:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
