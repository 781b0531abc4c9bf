"""What a submission adds to its graph: its triples, and their provenance."""

import re
from collections.abc import Iterator
from io import BytesIO
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Triple

from exchange.models.rdf import Submission
from exchange.triples.lines import END, is_ground, lines_of
from exchange.triples.translator import LABEL, PROV, A, date_time, prov
from ingest import landing
from vocabularies.skos.data import DCT

CHUNK = 1 << 20
_SUBJECT = re.compile(rb"\n(<[^ ]*) ")


def stated(submission: Submission) -> Iterator[bytes]:
    """The submitted triples, in chunks of whole lines."""
    with landing.open_landed(submission.checksum) as stream:
        while chunk := stream.read(CHUNK):
            yield chunk + stream.readline()


def chunks(submission: Submission, base: str) -> Iterator[bytes]:
    """The same with their provenance, whose IRIs start with `base`."""
    entity = NamedNode(f"{base}submissions/{submission.uuid}")
    informed = f" <{PROV}wasInformedBy> {entity}".encode() + END
    yield b"".join(lines_of(_provenance(submission, entity, base)))
    seen: set[bytes] = set()
    for chunk in stated(submission):
        subjects = [each for each in dict.fromkeys(_SUBJECT.findall(b"\n" + chunk)) if each not in seen]
        seen.update(subjects)
        yield chunk + informed.join([*subjects, b""])


def ground(submission: Submission, base: str) -> Iterator[bytes]:
    """Those of `chunks` that have no blank node."""
    for chunk in chunks(submission, base):
        yield (
            b"".join(line for line in BytesIO(chunk) if is_ground(line)) if _may_have_blanks(chunk) else chunk
        )


def with_blanks(submission: Submission) -> Iterator[bytes]:
    """The rest: the triples that have a blank node."""
    for chunk in filter(_may_have_blanks, stated(submission)):
        if found := b"".join(line for line in BytesIO(chunk) if not is_ground(line)):
            yield found


def _may_have_blanks(chunk: bytes) -> bool:
    return b"_:" in chunk or b"<<(" in chunk


def _provenance(submission: Submission, entity: NamedNode, base: str) -> Iterator[Triple]:
    activity = NamedNode(f"{entity.value}/activity")
    agent = NamedNode(f"{base}agents/{quote(submission.agent, safe='')}")
    time = date_time(submission.created)
    yield Triple(entity, A, prov("Entity"))
    yield Triple(entity, LABEL, Literal(submission.name))
    yield Triple(entity, prov("generatedAtTime"), time)
    yield Triple(entity, prov("wasAttributedTo"), agent)
    yield Triple(entity, prov("wasGeneratedBy"), activity)
    yield Triple(
        entity, NamedNode(DCT + "provenance"), Literal(f"Submitted by {submission.agent} at {time.value}.")
    )
    yield Triple(activity, A, prov("Activity"))
    yield Triple(activity, prov("startedAtTime"), time)
    yield Triple(activity, prov("generatedAtTime"), time)
    yield Triple(activity, prov("wasAssociatedWith"), agent)
    yield Triple(agent, A, prov("Agent"))
    yield Triple(agent, LABEL, Literal(submission.agent))
