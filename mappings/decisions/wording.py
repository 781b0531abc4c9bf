from collections.abc import Sequence

SHOWN = 3
LONGEST = 80


def listing(things: Sequence[object]) -> str:
    """A few names for a decision's summary: “a”, “b”, “c” and 12 more."""
    texts = map(str, things[:SHOWN])
    names = [f"“{text if len(text) <= LONGEST else text[: LONGEST - 1] + '…'}”" for text in texts]
    if len(things) > SHOWN:
        names.append(f"{len(things) - SHOWN:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
