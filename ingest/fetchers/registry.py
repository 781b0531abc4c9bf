"""The fetchers, by the key of `fetch` that selects each. None is imported until it is used."""

from importlib.metadata import entry_points
from typing import Any

from django.utils.module_loading import import_string

from kgportal.errors import PortalError

GROUP = "kgportal.fetchers"
BUILT_IN = {
    "file": "ingest.fetchers.files.FileFetcher",
    "upload": "ingest.fetchers.uploads.UploadFetcher",
    "url": "ingest.fetchers.web.UrlFetcher",
    "oai_pmh": "ingest.fetchers.oai_pmh.OaiPmhFetcher",
}


def plug_ins() -> list[str]:
    return sorted(entry_points(group=GROUP).names - BUILT_IN.keys())


def class_of(kind: str) -> Any:
    """A subclass of `Fetcher`."""
    if kind in BUILT_IN:
        return import_string(BUILT_IN[kind])
    try:
        return entry_points(group=GROUP)[kind].load()
    except (KeyError, ImportError, AttributeError) as error:
        raise PortalError(f"The plug-in that provides the fetcher '{kind}' does not load: {error}") from error
