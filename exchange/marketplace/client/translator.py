"""Finding the Marketplace's own property types and concepts for the portal's, and posting new keywords."""

from urllib.parse import quote_plus

from django.utils.text import Truncator

from exchange.marketplace.client import limits, replies
from exchange.marketplace.client.items import LocalItem
from exchange.marketplace.client.merges import TEXTS, ItemState, Member
from exchange.marketplace.client.remote import RefusedError, Remote, path_of
from exchange.marketplace.client.report import TransferReport
from exchange.marketplace.codes import LONGEST, encoded
from exchange.models.marketplace import LineOutcome, SharedKeyword
from kgportal.errors import PortalError
from kgportal.text import key_of
from mappings.models import Property
from vocabularies.models import Concept

_UNPOSTED = "unposted"
"""Stands for the URI of a keyword that the Marketplace does not have yet."""


class RemoteConcepts:
    """The URIs of a vocabulary there. Where concepts share a name, an approved one wins."""

    def __init__(self, concepts: list[replies.Concept]) -> None:
        ordered = sorted(concepts, key=lambda each: each.candidate)[::-1]
        self.uris = {each.uri for each in ordered}
        self.by_code = {each.code: each.uri for each in ordered}
        self.by_key = {key_of(each.label): each.uri for each in ordered}


class ItemTranslator:
    def __init__(self, remote: Remote, report: TransferReport, *, dry: bool) -> None:
        self.remote, self.report, self.dry = remote, report, dry
        types = remote.every(replies.PropertyType, "property-types", "propertyTypes")
        self.types = {each.code: each for each in types}
        self._shared = set(remote.target.keywords.values_list("uri", flat=True))
        self._indexes: dict[str, RemoteConcepts] = {}
        self._found: dict[tuple[str, str], str | None] = {}

    def has_changed(self, item: LocalItem, sent: ItemState) -> bool:
        """Whether an item differs from what was sent. Posts no keyword: the item may be gone there."""
        ours = self.translate(item, sent, posting=False)
        return (ours.texts, ours.members) != (sent.texts, sent.members)

    def translate(self, item: LocalItem, sent: ItemState, *, posting: bool = True) -> ItemState:
        """An item in the Marketplace's terms. A concept sent before keeps the URI that it was sent with."""
        ours = ItemState({name: self._text(item, name) for name in TEXTS})
        for property, text in item.values:
            if member := self._value(item, property, text):
                ours.members[f"{property.name} = {text}"] = member
        for name, concept in item.concepts:
            token = f"{name} → {concept.uri}"
            if token in sent.members:
                ours.members[token] = sent.members[token]
                continue
            if self._found.get((name, concept.uri), _UNPOSTED) == _UNPOSTED:
                self._found[name, concept.uri] = self._concept(name, concept, posting=posting)
            if uri := self._found[name, concept.uri]:
                ours.members[token] = (name, "concept", uri)
        return ours

    def _text(self, item: LocalItem, name: str) -> str:
        whole = getattr(item, name)
        if (text := limits.shortened(name, whole)) != whole:
            reason = (
                f"The end of its {name}, which has {len(whole):,} characters: "
                f"the Marketplace takes at most {limits.LONGEST_TEXT[name]:,}."
            )
            self.report.omit(item.label, reason, item.ids[0])
        return text

    def _value(self, item: LocalItem, property: Property, text: str) -> Member | None:
        if property.private:
            self.report.omit(property.name, "The property is private.")
            return None
        type = self.types.get(property.name)
        is_address = type is None and property.kind == Property.Kind.URL
        if not is_address and (type is None or type.type == "concept"):
            self.report.omit(property.name, "The Marketplace has no property type for values by that name.")
            return None
        try:
            spelling = limits.spelled(type.type if type else "url", text)
        except PortalError as error:
            shown = Truncator(text).chars(80)
            self.report.omit(item.label, f"Its {property.name} '{shown}': {error}.", item.ids[0])
            return None
        return "" if is_address else property.name, "value", spelling

    def _concept(self, name: str, concept: Concept, *, posting: bool) -> str | None:
        if name not in self.types or self.types[name].type != "concept":
            self.report.omit(name, "The Marketplace has no property type for concepts by that name.")
            return None
        allowed = sorted(
            self.types[name].allowed_vocabularies, key=lambda each: each.code != concept.vocabulary.code
        )
        keyword = not concept.vocabulary.closed
        uri = self._known(concept, allowed)
        home = next((each for each in allowed if not each.closed), None)
        if uri is None and concept.uri in self._shared:
            self.report.omit(concept.label, "The Marketplace had this keyword, and has deleted or merged it.")
        elif uri is None and keyword and home:
            if max(len(_code_for(concept)), len(concept.label)) > LONGEST:
                self.report.omit(concept.label, f"A keyword's code and label may have {LONGEST} characters.")
            elif not posting:
                return _UNPOSTED
            else:
                uri = self._post(concept, home)
        elif uri is None:
            self.report.omit(concept.label, f"No vocabulary that the Marketplace allows for {name} has it.")
        if uri and keyword and not self.dry and concept.uri not in self._shared:
            SharedKeyword.objects.get_or_create(target=self.remote.target, uri=concept.uri)
        return uri

    def _known(self, concept: Concept, allowed: list[replies.Vocabulary]) -> str | None:
        for vocabulary in allowed:
            index = self._index(vocabulary)
            if uris := [
                uri for uri in (concept.uri, *concept.details.get("exactMatch", ())) if uri in index.uris
            ]:
                return uris[0]
            if concept.vocabulary.closed:
                found = (
                    [index.by_code.get(concept.code)] if vocabulary.code == concept.vocabulary.code else []
                )
            else:
                found = [index.by_key.get(key_of(concept.label)), index.by_key.get(concept.key or "\0")]
                found.append(index.by_code.get(_code_for(concept)))
            if uri := next(filter(None, found), None):
                return uri
        return None

    def _post(self, concept: Concept, home: replies.Vocabulary) -> str | None:
        code, path = _code_for(concept), path_of("vocabularies", home.code, "concepts")
        uri = home.namespace + encoded(code)
        if not self.dry:
            self.remote.client.tick(f"Posting the keyword {concept.label}")
            body = {"code": code, "label": concept.label}
            try:
                uri = self.remote.create(replies.Concept, path, body, candidate="true").uri
            except RefusedError as error:
                if "already exists" not in str(error):
                    self.report.omit(concept.label, f"The Marketplace refused this keyword: {error}")
                    return None
                rival = self.remote.get(replies.Concept, f"{path}/{path_of(code)}")
                return rival.uri if rival else uri
        self._index(home).by_key[key_of(concept.label)] = uri
        self.report.add(LineOutcome.KEYWORD, concept.label, f"A candidate in {home.code}.")
        return uri

    def _index(self, vocabulary: replies.Vocabulary) -> RemoteConcepts:
        if vocabulary.code not in self._indexes:
            self._indexes[vocabulary.code] = RemoteConcepts(self.remote.concepts(vocabulary.code))
        return self._indexes[vocabulary.code]


def _code_for(concept: Concept) -> str:
    return quote_plus(concept.key or key_of(concept.label))
