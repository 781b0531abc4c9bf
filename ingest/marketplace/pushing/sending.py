"""A push, or its dry run, which asks the same questions and writes nothing.

Each write is noted as pending before it is made. So whatever cuts a push short, the next one knows what
may have arrived, and looks before it sends.
"""

import re
from dataclasses import asdict
from typing import Any

from ingest.marketplace.pushing import replies
from ingest.marketplace.pushing.items import NO_DESCRIPTION, Item, items, node_ids
from ingest.marketplace.pushing.merging import TEXTS, Base, Content, Member, merge, recovered
from ingest.marketplace.pushing.remote import RefusedError, Remote, StumbledError, path_of
from ingest.marketplace.pushing.report import Report
from ingest.marketplace.pushing.translating import Translator
from ingest.models import Source
from ingest.models.pushes import Category, Delivery, Outcome, Transfer
from kgportal.bulk import batched
from kgportal.errors import PortalError
from kgportal.models import Project

PATHS = {
    Category.TOOL.value: "tools-services",
    Category.TRAINING.value: "training-materials",
    Category.DATASET.value: "datasets",
    Category.PUBLICATION.value: "publications",
    Category.WORKFLOW.value: "workflows",
}
_UNFIT_FOR_A_PATH = re.compile(r'[/\\;%"\x00-\x1f]|^\.+$')
"""What a Marketplace's server refuses in a path, even encoded, or its search reads as syntax."""


class Push:
    def __init__(self, transfer: Transfer, remote: Remote, report: Report) -> None:
        self.transfer, self.remote, self.report = transfer, remote, report
        self.dry = transfer.action == Transfer.Action.DRY_RUN
        if not (source := Source.objects.filter(name=transfer.source).first()):
            raise PortalError(f"The source '{transfer.source}' no longer exists.")
        self.source = source
        self.deliveries = transfer.target.deliveries
        self.translator = Translator(remote, report, dry=self.dry)
        self.remote_source = self._find_source()
        self._strangers: dict[int, dict[str, replies.Item]] = {}

    def run(self) -> None:
        ids = node_ids(self.source, self.transfer.type)
        done = 0
        for some in batched(items(ids, self.transfer.description), 500):
            wanted = [id for item in some for id in item.ids]
            known = {each.node: each for each in self.deliveries.filter(node__in=wanted)}
            for item in some:
                done += 1
                self.remote.client.tick(f"Item {done:,} of {len(ids):,}")
                try:
                    outcome, detail = self._deliver(item, next(filter(None, map(known.get, item.ids)), None))
                except (RefusedError, StumbledError) as error:
                    outcome, detail = Outcome.REFUSED, str(error)
                self.report.add(outcome, item.label, detail, item.ids[0])
        self._report_withdrawn(set(ids))

    def _deliver(self, item: Item, delivery: Delivery | None) -> tuple[Outcome, str]:
        base = Base.load(delivery.sent if delivery else {})
        if delivery and delivery.persistent_id:
            if not delivery.pending and _same(base, self.translator.translate(item, base)):
                return Outcome.UNCHANGED, ""
            theirs = self._read(delivery.category, delivery.persistent_id)
            if theirs is None:
                return Outcome.GONE, "It was deleted or merged there, and is not sent again."
        else:
            theirs = self._look_for(delivery.remote_source if delivery else self.remote_source, item.ids)
        if theirs is None:
            return self._create(item, delivery)
        adopted = delivery is None
        if delivery is None:
            # Someone else sent it. Nothing tells their edits from the portal's, so this is the base.
            delivery = self._new_delivery(item)
            delivery.pending = asdict(self.translator.translate(item, base))
        delivery.persistent_id, delivery.category = theirs.persistent_id, theirs.category
        if delivery.pending:
            base = recovered(base, Base.load(delivery.pending), _content(theirs))
            self._note(delivery, base)
        if adopted:
            return Outcome.KEPT, "It was there already, and stays as it is. Later changes here will be sent."
        return self._update(item, delivery, base, theirs)

    def _create(self, item: Item, delivery: Delivery | None) -> tuple[Outcome, str]:
        ours = self.translator.translate(item, Base())
        if not self.dry:
            delivery = delivery or self._new_delivery(item)
            delivery.category = self.transfer.category
            members = list(dict.fromkeys(ours.members.values()))
            body = _body(Content(ours.texts, members))
            body |= {"source": {"id": delivery.remote_source}, "sourceItemId": delivery.node}
            self._note(delivery, Base(), pending=ours)
            try:
                made = self.remote.create(replies.Item, PATHS[delivery.category], body)
            except RefusedError:
                delivery.delete()
                raise
            delivery.persistent_id, ours.echoes = made.persistent_id, _content(made).texts
            self._note(delivery, ours)
        linked = sum(kind == "concept" for _, kind, _ in set(ours.members.values()))
        lack = " It has no description." if item.description == NO_DESCRIPTION else ""
        return Outcome.CREATED, f"Concepts: {linked}.{lack}"

    def _update(
        self, item: Item, delivery: Delivery, base: Base, theirs: replies.Item
    ) -> tuple[Outcome, str]:
        merged = merge(base, self.translator.translate(item, base), _content(theirs))
        if merged.changes and not self.dry:
            self._note(delivery, base, pending=merged.base)
            # A moderator's update would otherwise approve whatever awaits moderation.
            approved = str(theirs.status == "approved").lower()
            path = path_of(PATHS[delivery.category], delivery.persistent_id)
            try:
                body = theirs.writable() | _body(merged.content)
                stored = self.remote.write(replies.Item, "PUT", path, body, approved=approved) or theirs
            except RefusedError:
                self._note(delivery, base)
                raise
            merged.base.echoes |= {name: getattr(stored, name) for name in TEXTS if name in merged.changes}
        self._note(delivery, merged.base)
        changed = f"Changed: {', '.join(merged.changes)}." if merged.changes else ""
        if merged.kept:
            return Outcome.KEPT, f"The Marketplace's own {' and '.join(merged.kept)} stays. {changed}".strip()
        return Outcome.UPDATED if changed else Outcome.UNCHANGED, changed

    def _note(self, delivery: Delivery, sent: Base, pending: Base | None = None) -> None:
        if not self.dry:
            if pending:  # A worker that has lost its transfer must not write beside its successor.
                self.remote.client.tick(f"Sending {delivery.node}")
            delivery.sent, delivery.pending = asdict(sent), asdict(pending) if pending else None
            delivery.save()

    def _new_delivery(self, item: Item) -> Delivery:
        if self.remote_source is None:
            base_iri = Project.get().base_iri
            body = {"label": str(self.source), "url": base_iri, "urlTemplate": base_iri + "{source-item-id}"}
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
        """The one that earlier pushes used, though either side may have renamed it; else one by its title."""
        if earlier := self.deliveries.filter(source=self.source.name).first():
            return earlier.remote_source
        sources = self.remote.every(replies.Source, "sources", "sources")
        return min((each.id for each in sources if each.label == str(self.source)), default=None)

    def _look_for(self, source: int | None, ids: tuple[str, ...]) -> replies.Item | None:
        for id in ids if source is not None else ():
            assert source is not None
            if _UNFIT_FOR_A_PATH.search(id):
                if source not in self._strangers:
                    self._strangers[source] = self._unknown_items(source, "")
                found = self._strangers[source]
            else:
                found = self._unknown_items(source, id)
            if id in found:
                return found[id]
        return None

    def _unknown_items(self, source: int, id: str) -> dict[str, replies.Item]:
        """By their ids in the source, which a list leaves out: one that a search gives may only be alike."""
        path = path_of("sources", source, "items", *filter(None, [id]))
        versions = self.remote.every(replies.Version, path, "items", approved="false")
        categories = {each.persistent_id: each.category for each in versions if each.category in PATHS}
        known = set() if id else set(self.deliveries.values_list("persistent_id", flat=True))
        read = (self._read(category, each) for each, category in categories.items() if each not in known)
        return {item.source_item_id: item for item in read if item}

    def _read(self, category: str, persistent_id: str) -> replies.Item | None:
        return self.remote.get(replies.Item, path_of(PATHS[category], persistent_id), approved="false")

    def _report_withdrawn(self, ids: set[str]) -> None:
        own = self.deliveries.filter(source=self.source.name, category=self.transfer.category)
        for node, label in list(own.exclude(persistent_id="").values_list("node", "sent__texts__label")):
            if node not in ids:
                self.report.add(Outcome.WITHDRAWN, str(label), "The source no longer has it. It stays there.")


def _same(one: Base, other: Base) -> bool:
    return (one.texts, one.members) == (other.texts, other.members)


def _content(item: replies.Item) -> Content:
    members: list[Member] = [("", "value", address) for address in item.accessible_at]
    members += [
        (each.type.code, "concept", each.concept.uri)
        if each.concept
        else (each.type.code, "value", each.value)
        for each in item.properties
    ]
    return Content({"label": item.label, "description": item.description}, members)


def _body(content: Content) -> dict[str, Any]:
    return {
        **content.texts,
        "accessibleAt": [text for type, _, text in content.members if not type],
        "properties": [
            {"type": {"code": type}, kind: {"uri": text} if kind == "concept" else text}
            for type, kind, text in content.members
            if type
        ],
    }
