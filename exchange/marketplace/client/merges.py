"""A three-way merge of the portal's changes to an item with the Marketplace's, whose edits always win."""

import re
from dataclasses import dataclass, field
from typing import Self

TEXTS = ("label", "description")

Member = tuple[str, str, str]
"""A property type's code, `concept` or `value`, and the URI or text. An address has no type."""


@dataclass
class ItemState:
    """An item as the portal has it or last sent it."""

    texts: dict[str, str] = field(default_factory=dict)
    members: dict[str, Member] = field(default_factory=dict)
    """Each address, value and concept as the Marketplace has it, by the portal's name for it."""
    echoes: dict[str, str] = field(default_factory=dict)
    """The texts as the Marketplace stored them: it turns HTML into Markdown, for one."""

    @classmethod
    def load(cls, data: dict) -> Self:
        members = {name: tuple(member) for name, member in data.get("members", {}).items()}
        return cls(dict(data.get("texts", {})), members, dict(data.get("echoes", {})))


@dataclass(frozen=True)
class ItemContent:
    """An item as the Marketplace has it or is to have it."""

    texts: dict[str, str]
    members: list[Member]


@dataclass(frozen=True)
class MergedItem:
    content: ItemContent
    base: ItemState
    """What will have been sent, once the Marketplace has the content."""
    changes: list[str]
    kept: list[str]
    """The texts that both sides changed."""


def merge(base: ItemState, ours: ItemState, theirs: ItemContent) -> MergedItem:
    """Apply to `theirs` what changed from `base` to `ours`."""
    texts, after = dict(theirs.texts), ItemState(dict(base.texts), dict(ours.members), dict(base.echoes))
    changes, kept = [], []
    for name, text in ours.texts.items():
        if text == base.texts.get(name):
            continue
        if text == theirs.texts[name]:
            after.texts[name] = after.echoes[name] = text
        elif theirs.texts[name] == base.echoes.get(name):
            texts[name] = after.texts[name] = after.echoes[name] = text
            changes.append(name)
        else:
            kept.append(name)
    before, now = set(base.members.values()), dict.fromkeys(ours.members.values())
    dropped = [each for each in theirs.members if each in before and each not in now]
    added = [each for each in now if each not in before and each not in theirs.members]
    changes += dict.fromkeys(type or "accessibleAt" for type, _, _ in (*added, *dropped))
    members = [each for each in theirs.members if each not in dropped] + added
    return MergedItem(ItemContent(texts, members), after, changes, kept)


def recovered(base: ItemState, pending: ItemState, theirs: ItemContent) -> ItemState:
    """The merge base after a write that got no answer: what of `pending` the Marketplace now has."""
    if not base.texts:  # It made the item, so whatever differs was edited there.
        base = ItemState(dict(pending.texts), dict(pending.members), dict(pending.texts))
        unsure = list(pending.texts)
    else:
        unsure = [name for name, text in pending.texts.items() if text != base.texts.get(name)]
        unsure = [name for name in unsure if theirs.texts[name] != base.echoes.get(name)]
    after = ItemState(dict(base.texts), {}, dict(base.echoes))
    for name in unsure:
        if _without_markup(theirs.texts[name]) == _without_markup(pending.texts[name]):
            after.texts[name], after.echoes[name] = pending.texts[name], theirs.texts[name]
    for name, member in (base.members | pending.members).items():
        if member in theirs.members or (name in base.members and name in pending.members):
            after.members[name] = member
    return after


def after_rejection(base: ItemState, rejected: ItemContent, approved: ItemContent) -> ItemState:
    """The base once moderators have turned a version down and the approved one stands.

    What was rejected still counts as sent, so it is not sent again. A text that the rejected version had
    from the portal replaced the portal's own, so the approved text is no edit of theirs.
    """
    echoes = {
        name: approved.texts[name] if rejected.texts[name] == echo else echo
        for name, echo in base.echoes.items()
    }
    return ItemState(dict(base.texts), dict(base.members), echoes)


def _without_markup(text: str) -> str:
    """What is left of a text whether it is HTML or Markdown."""
    return re.sub(r"<[^<>]*>|[\s*_\\#`]", "", text)
