"""Which public copies visitors may have. It is asked anew on each request, so no change can be missed."""

from functools import cached_property

from django.http import Http404, HttpResponseBase

from ingest.graph import former_ids
from ingest.graph.index.upkeep import catch_up
from ingest.graph.merges import stored_merges
from ingest.graph.overrides import Aspect, of_nodes
from ingest.graph.stored import StoredGraph
from ingest.store.reading import Store
from kgportal.columnar import files
from kgportal.columnar.engine import Session
from kgportal.errors import PortalError
from kgportal.wording import counted
from mappings.models import Property
from publishing.models import Release
from publishing.releases.snapshots import Snapshot
from publishing.releases.stored_files import file_download

PATIENCE = 2
"""Seconds that a request works on the index, from which it learns the hidden records' names."""


class Privacy:
    """What visitors may not see today."""

    @cached_property
    def hidden(self) -> set[str]:
        """The ids of the hidden records, and all that are or were merged with them."""
        ids = set(of_nodes(None, Aspect.HIDDEN).values_list("node", flat=True))
        merges = stored_merges(ids)
        return former_ids.with_former(ids.union(merges.leads, merges.others))

    def hidden_in(self, release: Release) -> set[str]:
        """With the ids that sources have dropped since, which had a hidden record's name and type."""
        if not self.hidden:
            return set()
        catch_up(PATIENCE)
        db = (graph := StoredGraph()).db
        released, hidden = Snapshot(release, db)["records_digests"], f"(FROM {graph.records} WHERE hidden)"
        alike = db.column(f"SELECT id FROM {released} SEMI JOIN {hidden} USING (name, type)")
        named = set(alike) - self.hidden
        return self.hidden | named.difference(Store.live().node_ids(named) if named else ())

    @cached_property
    def _private(self) -> set[str]:
        return Property.private_names()

    def private_in(self, release: Release) -> set[str]:
        return self._private.union(release.once_private)

    def objection_to(self, release: Release) -> str:
        """Why its public copy is withheld, if it is."""
        copy = release.copy
        if private := self.private_in(release).intersection(copy.properties):
            return f"It holds values of {', '.join(sorted(private))}, made private since."
        if self.hidden and copy.ids:
            if not files.is_whole(file := files.StoredFile(*copy.ids)):
                return "Its list of records is damaged or missing."
            try:
                db, hidden = Session(), self.hidden_in(release)
            except PortalError as error:
                return str(error)
            found = f"FROM {files.relation([file])} WHERE {db.among('id', hidden)}"
            if count := db.value(f"SELECT count(DISTINCT record) {found}"):
                return f"It holds {counted(count, 'record')} hidden since."
        return ""


def offered(**filters: str) -> list[Release]:
    """The releases whose public copy is neither withdrawn nor withheld, the latest first."""
    releases = Release.objects.succeeded().filter(copy__withdrawn=False, **filters)
    privacy = Privacy()
    return [each for each in releases.select_related("copy") if not privacy.objection_to(each)]


def offered_named(name: str) -> Release:
    if not (found := offered(name=name)):
        raise Http404("There is no such release.")
    return found[0]


def public_download(name: str, file: str) -> HttpResponseBase:
    response = file_download(offered_named(name).copy, file)
    response["Cache-Control"] = "no-store"  # A proxy would go on serving one that is withdrawn.
    return response
