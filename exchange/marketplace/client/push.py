"""A push, or its dry run, which asks the same questions and writes nothing.

Each write is noted as pending before it is made. So whatever cuts a push short, the next one knows what
may have arrived, and looks before it sends.
"""

import re
from dataclasses import asdict
from typing import Any

from exchange.marketplace.client import replies
from exchange.marketplace.client.items import NO_DESCRIPTION, LocalItem, items, node_ids
from exchange.marketplace.client.limits import LONGEST_ID
from exchange.marketplace.client.merges import (
    TEXTS,
    ItemContent,
    ItemState,
    Member,
    after_rejection,
    merge,
    recovered,
)
from exchange.marketplace.client.relations import related_items
from exchange.marketplace.client.remote import PATHS, RefusedError, Remote, UncertainWriteError, path_of
from exchange.marketplace.client.report import TransferReport
from exchange.marketplace.client.translator import ItemTranslator
from exchange.models.marketplace import MODERATORS, Delivery, LineOutcome, Transfer
from exchange.triples.iris import Iris
from ingest.models import Source
from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.models import Project

_CONFLICT = "conflict-at-source"
"""The property with which a Marketplace flags an update of an item that a moderator has edited."""
_SEE_RELATIONS = {"contributor", *MODERATORS}
_UNFIT_FOR_A_PATH = re.compile(r'[/\\;%"\x00-\x1f]|^\.+$')
"""What a Marketplace's server refuses in a path, even encoded, or its search reads as syntax."""


class Push:
    def __init__(self, transfer: Transfer, remote: Remote, report: TransferReport) -> None:
        self.transfer, self.remote, self.report = transfer, remote, report
        self.dry = transfer.action == Transfer.Action.DRY_RUN
        if not (source := Source.objects.filter(name=transfer.source).first()):
            raise PortalError(f"The source '{transfer.source}' no longer exists.")
        self.source = source
        self.ids = node_ids(source, transfer.type)
        self.deliveries = transfer.target.deliveries
        self.translator = ItemTranslator(remote, report, dry=self.dry)
        self.remote_source = self._find_source()
        self._listed_items: dict[int, dict[str, replies.Item]] = {}

    def run(self) -> None:
        done = 0
        for some in batched(items(self.ids, self.transfer.description), 500):
            wanted = [id for item in some for id in item.ids]
            known = {each.node: each for each in self.deliveries.filter(node__in=wanted)}
            for item in some:
                done += 1
                self.remote.client.tick(f"Item {done:,} of {len(self.ids):,}")
                try:
                    outcome, detail = self._deliver(item, next(filter(None, map(known.get, item.ids)), None))
                except (RefusedError, UncertainWriteError) as error:
                    outcome, detail = LineOutcome.REFUSED, str(error)
                self.report.add(outcome, item.label, detail, item.ids[0])
        self._report_withdrawn(set(self.ids))

    def _deliver(self, item: LocalItem, delivery: Delivery | None) -> tuple[LineOutcome, str]:
        base = ItemState.load(delivery.sent if delivery else {})
        if delivery and delivery.persistent_id:
            if not delivery.pending and not self.translator.has_changed(item, base):
                return LineOutcome.UNCHANGED, ""
            latest = self.remote.item(delivery.category, delivery.persistent_id)
            if latest is None:
                return LineOutcome.GONE, "It was deleted or merged there, and is not sent again."
        elif len(item.ids[0]) > LONGEST_ID:
            return (
                LineOutcome.OMITTED,
                f"The whole item: the Marketplace takes no id over {LONGEST_ID} characters.",
            )
        else:
            latest = self._look_for(delivery.remote_source if delivery else self.remote_source, item.ids)
        if latest is None:
            return self._create(item, delivery)
        adopted = delivery is None
        delivery = delivery or self._new_delivery(item)
        delivery.persistent_id, delivery.category = latest.persistent_id, latest.category
        standing = self._version_to_update(latest)
        if adopted and standing:
            # Someone else sent it. Nothing tells their edits from the portal's, so this is the base.
            delivery.pending = asdict(self.translator.translate(item, base))
        if delivery.pending:
            base = recovered(base, ItemState.load(delivery.pending), _content(latest))
            self._save_delivery(delivery, base)
        if standing is None:
            verdict = "rejected" if latest.status == replies.REJECTED else "merged"
            return LineOutcome.GONE, f"It was {verdict} there, and is not sent again."
        if adopted:
            return (
                LineOutcome.KEPT,
                "It was there already, and stays as it is. Later changes here will be sent.",
            )
        if standing is latest:
            return self._update(item, delivery, base, latest, latest)
        base = after_rejection(base, _content(latest), _content(standing))
        outcome, detail = self._update(item, delivery, base, standing, latest)
        return outcome, f"{detail} Moderators rejected an earlier change, which is not sent again.".strip()

    def _version_to_update(self, latest: replies.Item) -> replies.Item | None:
        """The version for an update to build on. None if moderators have rejected or merged the item."""
        if latest.status == replies.REJECTED:
            # If there is an approved version, they rejected only a change to it.
            return self.remote.approved_item(latest.category, latest.persistent_id)
        return None if latest.status == replies.MERGED else latest

    def _create(self, item: LocalItem, delivery: Delivery | None) -> tuple[LineOutcome, str]:
        ours = self.translator.translate(item, ItemState())
        if not self.dry:
            delivery = delivery or self._new_delivery(item)
            delivery.category = self.transfer.category
            members = list(dict.fromkeys(ours.members.values()))
            body = _body(ItemContent(ours.texts, members))
            body |= {"source": {"id": delivery.remote_source}, "sourceItemId": delivery.node}
            self._save_delivery(delivery, ItemState(), pending=ours)
            try:
                made = self.remote.create(replies.Item, PATHS[delivery.category], body)
            except RefusedError:
                delivery.delete()
                raise
            delivery.persistent_id, ours.echoes = made.persistent_id, _content(made).texts
            self._save_delivery(delivery, ours)
        linked = sum(kind == "concept" for _, kind, _ in set(ours.members.values()))
        lack = " It has no description." if item.description == NO_DESCRIPTION else ""
        return LineOutcome.CREATED, f"Concepts: {linked}.{lack}"

    def _update(
        self, item: LocalItem, delivery: Delivery, base: ItemState, theirs: replies.Item, latest: replies.Item
    ) -> tuple[LineOutcome, str]:
        """Merge into `theirs`, which is `latest` unless moderators rejected that version."""
        merged = merge(base, self.translator.translate(item, base), _content(theirs))
        remarks = [f"Changed: {', '.join(merged.changes)}."] if merged.changes else []
        if merged.changes and not self.dry:
            body = theirs.writable() | _body(merged.content)
            if self.remote.role not in _SEE_RELATIONS:
                body["relatedItems"] = related_items(self.remote, latest)
            self._save_delivery(delivery, base, pending=merged.base)
            try:
                stored = self._put(theirs, body) or theirs
            except RefusedError:
                self._save_delivery(delivery, base)
                raise
            merged.base.echoes |= {name: getattr(stored, name) for name in TEXTS if name in merged.changes}
            if _is_flagged(stored) and not _is_flagged(theirs) and not self._clear_flag(stored, body):
                remarks.append(f"The Marketplace flagged it {_CONFLICT}, though its own edits stay.")
        self._save_delivery(delivery, merged.base)
        if merged.kept:
            return LineOutcome.KEPT, " ".join(
                [f"The Marketplace's own {' and '.join(merged.kept)} stays.", *remarks]
            )
        return LineOutcome.UPDATED if merged.changes else LineOutcome.UNCHANGED, " ".join(remarks)

    def _put(self, theirs: replies.Item, body: dict[str, Any]) -> replies.Item | None:
        # A moderator's update would otherwise approve whatever awaits moderation.
        approved = str(theirs.status == replies.APPROVED).lower()
        path = path_of(PATHS[theirs.category], theirs.persistent_id)
        return self.remote.write(replies.Item, "PUT", path, body, approved=approved)

    def _clear_flag(self, flagged: replies.Item, body: dict[str, Any]) -> bool:
        """The update kept the moderators' edits, so the flag would send them looking for nothing.

        The Marketplace compares an update with the last version by a system contributor. For that role
        this is the flagged one by now, so the same update passes when it is sent again.
        """
        if self.remote.role != "system-contributor":
            return False
        try:
            return not _is_flagged(self._put(flagged, body) or flagged)
        except RefusedError:
            return False

    def _save_delivery(self, delivery: Delivery, sent: ItemState, pending: ItemState | None = None) -> None:
        if not self.dry:
            if pending:  # A worker that has lost its transfer must not write beside its successor.
                self.remote.client.tick(f"Sending {delivery.node}")
            delivery.sent, delivery.pending = asdict(sent), asdict(pending) if pending else None
            delivery.save()

    def _new_delivery(self, item: LocalItem) -> Delivery:
        if self.remote_source is None:
            project = Project.get()
            iris = Iris(project.base_iri, project.prefixes)
            # The portal resolves `base_iri` plus any id, but an id that is the node's IRI needs no detour.
            start = "" if all(iris.node(id).value == id for id in self.ids) else iris.base
            body = {"label": str(self.source), "url": iris.base, "urlTemplate": start + "{source-item-id}"}
            try:
                self.remote_source = self.remote.create(replies.Source, "sources", body).id
            except RefusedError as error:
                raise PortalError(
                    f"{self.remote.target} refused the source '{self.source}': {error}"
                ) from None
        return Delivery(
            target=self.transfer.target,
            node=item.ids[0],
            source=self.source.name,
            remote_source=self.remote_source,
        )

    def _find_source(self) -> int | None:
        """The source's id in the Marketplace: that of earlier pushes, or else found by its title."""
        if earlier := self.deliveries.filter(source=self.source.name).first():
            return earlier.remote_source
        sources = self.remote.every(replies.Source, "sources", "sources")
        return min((each.id for each in sources if each.label == str(self.source)), default=None)

    def _look_for(self, source: int | None, ids: tuple[str, ...]) -> replies.Item | None:
        for id in ids if source is not None else ():
            assert source is not None
            if _UNFIT_FOR_A_PATH.search(id):
                if source not in self._listed_items:
                    self._listed_items[source] = self._unknown_items(source, "")
                found = self._listed_items[source]
            else:
                found = self._unknown_items(source, id)
            if id in found:
                return found[id]
        return None

    def _unknown_items(self, source: int, id: str) -> dict[str, replies.Item]:
        """A source's items in the Marketplace, by source item id. Each is read, since lists omit that id."""
        path = path_of("sources", source, "items", *filter(None, [id]))
        versions = self.remote.every(replies.Version, path, "items", approved="false")
        categories = {each.persistent_id: each.category for each in versions if each.category in PATHS}
        known = set() if id else set(self.deliveries.values_list("persistent_id", flat=True))
        read = (
            self.remote.item(category, each) for each, category in categories.items() if each not in known
        )
        return {item.source_item_id: item for item in read if item}

    def _report_withdrawn(self, ids: set[str]) -> None:
        own = self.deliveries.filter(source=self.source.name, category=self.transfer.category)
        for node, label in list(own.exclude(persistent_id="").values_list("node", "sent__texts__label")):
            if node not in ids:
                self.report.add(
                    LineOutcome.WITHDRAWN, str(label), "The source no longer has it. It stays there."
                )


def _is_flagged(item: replies.Item) -> bool:
    return any(each.type.code == _CONFLICT and each.value == "TRUE" for each in item.properties)


def _content(item: replies.Item) -> ItemContent:
    members: list[Member] = [("", "value", address) for address in item.accessible_at]
    members += [
        (each.type.code, "concept", each.concept.uri)
        if each.concept
        else (each.type.code, "value", each.value)
        for each in item.properties
    ]
    return ItemContent({"label": item.label, "description": item.description}, members)


def _body(content: ItemContent) -> dict[str, Any]:
    return {
        **content.texts,
        "accessibleAt": [text for type, _, text in content.members if not type],
        "properties": [
            {"type": {"code": type}, kind: {"uri": text} if kind == "concept" else text}
            for type, kind, text in content.members
            if type
        ],
    }
