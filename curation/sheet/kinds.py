"""What a kind of sheet supplies. The page, ticking, editing, files and applying are the same for all."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.module_loading import import_string

from kgportal.errors import PortalError, did_you_mean

if TYPE_CHECKING:
    from mappings.history.log import Edits

Option = Literal["concepts", "label", "parts", "record"]


class Answer(NamedTuple):
    """What to do about a row: an action, with the options that it takes."""

    action: str
    concepts: tuple[str, ...] = ()
    """Their URIs."""
    label: str = ""
    parts: tuple[str, ...] = ()
    record: str = ""
    """An id. The sheet's `plan` checks that it has one."""


class Action(NamedTuple):
    """Something that a row can be changed to."""

    name: str
    """One word, as files and the API spell it."""
    label: str
    """What a row shows before the options, such as "Map to"."""
    key: str
    """The letter that chooses it. The sheet itself uses e, f, j, k, n, p, t, u and x."""
    needs: Option | None = None
    may_have: Option | None = None
    one_concept: bool = False

    @property
    def options(self) -> list[Option]:
        return [option for option in (self.needs, self.may_have) if option]


@dataclass(slots=True)
class Row:
    """All of a sheet's rows are made at once, so they hold only what is cheap. `Detail` has the rest."""

    key: str
    """Names the row in ticks and files. It lasts while the row is about the same things, and is no id."""
    subject: str
    answer: Answer
    confidence: float
    """The probability that a curator would give just that answer."""
    reason: str = ""
    family: str = ""
    """Rows with the same family stand together, and can be ticked and changed as one."""
    uses: int | None = None
    actions: tuple[str, ...] = ()
    """The actions that it can be changed to, if not all."""
    about: Any = None
    """For the kind's own use."""
    property: str = ""
    """What the subject is a value of. It tells rows with the same subject apart."""
    rule: bool = False
    """Whether it is what `Sheet.offer` gave. Its subject then says what it matches."""
    gain: float = 0
    """How much the portal would learn from an answer."""


@dataclass
class Detail:
    """What a row shows besides, looked up for one page at a time."""

    url: str = ""
    """Where the subject links to."""
    evidence: str = ""
    """Shown below the subject. It is escaped unless it is marked safe."""
    alternatives: Sequence[Answer] = ()
    """Other answers, the best first. The row shows three."""
    prefer: Sequence[int] = ()
    """The ids of the vocabularies that the concept picker lists first."""
    parts: Sequence[str] = ()
    """What the editor starts from, if the row is changed to an action that needs parts."""
    held: str = ""
    """Why it cannot be decided now."""
    record_type: str = ""
    """The type among which the record picker searches, if not all."""


class Selector(NamedTuple):
    """A drop-down list above the sheet."""

    name: str
    label: str
    options: Mapping[str, str]
    """The label of each value."""


@dataclass
class Plan:
    """The one decision that some rows come to."""

    edits: "Edits"
    refused: dict[str, str] = field(default_factory=dict)
    """By a row's key, why it is left out of the edits. The other rows are applied."""
    summary: str = ""
    """For the history. By default it counts the rows of each action."""


class Sheet(ABC):
    """One kind of sheet. Name a subclass to `register`, and it is at /sheet/NAME/."""

    name: ClassVar[str]
    title: ClassVar[str]
    intro: ClassVar[str]
    """A sentence that says what the rows are."""
    subject: ClassVar[str] = "Value"
    """The heading of the first column."""
    empty: str = "Nothing is left to check."
    actions: Sequence[Action]
    aside: ClassVar[str] = ""
    """A template to show above the rows. It gets `sheet`."""
    wide: ClassVar[bool] = False
    """Whether the evidence needs most of a row's width. The rows then show no uses."""

    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        self.selectors = self.scopes()
        self.scope: dict[str, str] = {}
        """The chosen value of each of the `scopes`; empty where there is nothing to choose from."""
        for name, label, options in self.selectors:
            value = (given or {}).get(name) or next(iter(options), "")
            if value and value not in options:
                raise PortalError(f"{label}: there is no '{value}'.{did_you_mean(value, options)}")
            self.scope[name] = value

    @property
    def url(self) -> str:
        return reverse("curation:sheet", args=[self.name], query=self.scope)

    @property
    def identity(self) -> str:
        """What a curator's ticks are kept under."""
        return f"{self.name}?{urlencode(self.scope)}"

    @cached_property
    def action_named(self) -> dict[str, Action]:
        return {action.name: action for action in self.actions}

    @property
    def takes_records(self) -> bool:
        return any("record" in action.options for action in self.actions)

    def scopes(self) -> list[Selector]:
        """What makes it another sheet, such as a vocabulary. The first option is the default."""
        return []

    def pending(self) -> str:
        """While rows are being worked out, a sentence that says so. The page then asks again by itself."""
        return ""

    def omitted(self) -> str:
        """If there are more rows than the sheet holds, a sentence that says which are not on it."""
        return ""

    @abstractmethod
    def rows(self) -> Iterable[Row]:
        """All that are undecided, in any order."""

    def version(self) -> object:
        """Something cheap that differs whenever the rows may, if no decision or run is the cause.

        With None, each request makes the rows anew.
        """
        return None

    def details(self, rows: Sequence[Row]) -> Mapping[str, Detail]:
        """By key, for the rows of one page."""
        return {}

    def filters(self) -> list[Selector]:
        """Filters besides those that every sheet has. `narrow` applies them."""
        return []

    def narrow(self, rows: list[Row], chosen: Mapping[str, str]) -> list[Row]:
        return rows

    def adapted(self, row: Row, answer: Answer) -> Answer:
        """What an answer comes to for one row, when it is given for many."""
        return answer

    def offer(self, family: Sequence[Row]) -> Row | None:
        """If a family is a pattern, the rule that answers for values yet to come. It is ticked like a row."""
        return None

    def reach(self, rule: Row, ticked: Sequence[Row]) -> list[str]:
        """The values that a rule would decide now, besides the ticked ones."""
        return []

    def why_gone(self, keys: Sequence[str]) -> Mapping[str, str]:
        """For ticked rows that have left the sheet since: what became of them."""
        return {}

    @abstractmethod
    def plan(self, rows: Sequence[Row]) -> Plan:
        """The edits for the ticked rows, each of which has the answer that the curator saw.

        The answers have the options that their actions need, and their concepts exist. It runs under the
        project's lock, and for a preview in a transaction that is rolled back.
        """


_classes: dict[str, str] = {}


def register(name: str, path: str) -> None:
    """The tabs are in the order of registration."""
    _classes[name] = path


def kinds() -> dict[str, type[Sheet]]:
    return {name: import_string(path) for name, path in _classes.items()}
