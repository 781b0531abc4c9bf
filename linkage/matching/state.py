"""What a run keeps so that the next need only look at what changed."""

import hashlib
import json
import logging
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from linkage.matching.arrays import Array, ByPair
from linkage.matching.context import Estimates
from linkage.matching.profiles import Frequencies
from linkage.matching.records import Table

logger = logging.getLogger(__name__)


@dataclass
class Scored(ByPair):
    """Pairs that are answered or not hopeless."""

    odds: Array
    levels: Array


@dataclass
class Seen:
    """By record."""

    ids: Array
    digests: Array
    signatures: Array
    stale: Array
    """One number: the records that changed since the frequencies were counted."""


@dataclass
class State:
    seen: Seen
    frequencies: Frequencies
    scored: Scored
    estimates: list[Estimates]

    def save(self, path: Path, table: Table) -> None:
        parts = {"seen": self.seen, "frequencies": self.frequencies, "scored": self.scored}
        parts |= {f"round{number}": each for number, each in enumerate(self.estimates)}
        arrays: Any = {
            f"{part}.{name}": value for part, each in parts.items() for name, value in vars(each).items()
        }
        draft = path.with_name(f"{path.name}.part")
        with draft.open("wb") as file:
            np.savez(file, stamp=_stamp(table), rounds=len(self.estimates), **arrays)
        draft.replace(path)

    @classmethod
    def load(cls, path: Path, table: Table) -> "State | None":
        """None if there is none, or it is damaged, or was made for another schema or by other code."""
        try:
            with path.open("rb") as file, np.load(file) as stored:
                if stored["stamp"] != _stamp(table):
                    return None

                def part(kind: Any, name: str) -> Any:
                    return kind(*(stored[f"{name}.{each.name}"][()] for each in fields(kind)))

                estimates = [part(Estimates, f"round{number}") for number in range(stored["rounds"])]
                return cls(
                    part(Seen, "seen"), part(Frequencies, "frequencies"), part(Scored, "scored"), estimates
                )
        except FileNotFoundError:
            return None
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
            logger.warning("All records are compared anew, since %s is damaged: %s", path, error)
            return None


def _stamp(table: Table) -> str:
    schema = [(column.name, column.kind, column.identifying) for column in table.columns]
    digest = hashlib.sha256(json.dumps([schema, table.origin_hashes.tolist()]).encode())
    for file in sorted(Path(__file__).parent.glob("*.*")):
        digest.update(file.read_bytes())
    return digest.hexdigest()
