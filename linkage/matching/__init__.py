"""Record linkage on plain columnar data: which records stand for the same thing. See docs/matching.md."""

from linkage.matching.engine import Matches, best_matches, match
from linkage.matching.records import Answers, Records

__all__ = ["Answers", "Matches", "Records", "best_matches", "match"]
