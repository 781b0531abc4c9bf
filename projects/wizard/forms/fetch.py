"""Where a source's bytes come from."""

from copy import deepcopy
from typing import Any

from django import forms

from ingest.fetchers import registry, written_keys
from ingest.fetchers.spec import Auth, FetchSpec, OaiPmh, Paging
from ingest.readers.registry import formats
from kgportal.formats.documents import Document, ProblemsError
from projects.sources.edits import land
from projects.wizard.forms.fields import (
    FilesField,
    ListField,
    PairsField,
    YamlField,
    choice,
    help_of,
    put,
    text,
)

KINDS = {
    "upload": ("Upload", "Files from your computer"),
    "url": ("Address", "A file on the web"),
    "api": ("Paged API", "JSON that comes in pages"),
    "oai_pmh": ("OAI-PMH", "A repository to harvest"),
    "file": ("Server file", "A file, folder or glob"),
}
STYLES = {
    "next_link": "Each page links to the next",
    "link_header": "A Link header gives the next page",
    "page": "By page number",
    "offset": "By offset",
    "cursor": "By cursor",
    "single": "Only this page, even if it announces more",
}

Places = dict[str, tuple[str, ...]]
_ANY: Places = {"exclude": ("exclude",), "checksum": ("checksum",)}
_WEB: Places = {"query": ("query",), "headers": ("headers",)} | {
    key: ("auth", key) for key in ("username", "password_env", "token_env")
}
_URL: Places = {"url": ("url",), "url_env": ("url_env",)} | _WEB
_PAGING = ("style", "next", "parameter", "start", "items", "total", "max_pages")
_HARVEST = ("url", "url_env", "metadata_prefix", "set", "full_every_days", "max_pages")
PATHS: dict[str, Places] = {
    "upload": _ANY,
    "file": {"file": ("file",)} | _ANY,
    "url": _URL | _ANY,
    "api": _URL | {key: ("paging", key) for key in _PAGING} | _ANY,
    "oai_pmh": {key: ("oai_pmh", key) for key in _HARVEST} | _WEB | _ANY,
}
"""For each kind, the form's fields that it uses, and the place of each in `fetch`."""


class FetchForm(forms.Form):
    kind = forms.ChoiceField()
    files = FilesField(label="Files", required=False)  # type: ignore[assignment]
    file = text("Path", help_of(FetchSpec, "file"))
    url = text("Address", placeholder="https://")
    url_env = text("Variable with the address", "In place of an address that holds a secret.")
    options = YamlField(label="The plug-in's settings", help_text="A text, or lines of name: value.")

    style = choice("Paging", STYLES.items(), help_of(Paging, "style"))
    next = text("Next link or cursor", help_of(Paging, "next"))
    parameter = text("Parameter", help_of(Paging, "parameter"))
    start = text("First value", help_of(Paging, "start"))
    items = text("Rows", help_of(Paging, "items"))
    total = text("Total", help_of(Paging, "total"))
    max_pages = forms.IntegerField(label="Page limit", required=False, help_text=help_of(Paging, "max_pages"))

    metadata_prefix = text("Metadata format", help_of(OaiPmh, "metadata_prefix"), placeholder="oai_dc")
    set = text("Set", help_of(OaiPmh, "set"))
    full_every_days = forms.IntegerField(
        label="Days between full harvests", required=False, help_text=help_of(OaiPmh, "full_every_days")
    )

    query = PairsField(
        label="Query parameters", help_text="name: value, one a line. name_env names a variable."
    )
    headers = PairsField(label="Headers", help_text="Name: value, one a line. Name_env names a variable.")
    username = text("User name", help_of(Auth, "username"))
    password_env = text("Variable with the password", "Its name, never the password itself.")
    token_env = text("Variable with a bearer token", "Its name, never the token itself.")
    exclude = ListField(
        label="Files to leave out", help_text="Patterns such as drafts/* or *.bak, one a line."
    )
    checksum = text("Checksum", help_of(FetchSpec, "checksum"))

    def __init__(self, data: Any, files: Any, before: dict[str, Any]) -> None:
        self.before = before
        self.plug_ins = registry.plug_ins()
        self.kinds = KINDS | {name: (name, "A plug-in") for name in self.plug_ins}
        self.formats = ", ".join(each.label for each in formats() if each.extensions)
        kind, shown = _kind_of(before), written_keys.masked(before)
        initial = {name: _at(shown, path) for name, path in _paths(kind).items()} | {"kind": kind}
        super().__init__(data, files, initial=initial)
        self.fields["kind"].choices = [(name, name) for name in self.kinds]  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.errors:
            return
        kind, given = self.cleaned_data["kind"], self.cleaned_data
        fetch = deepcopy(self.before) if kind == self.initial["kind"] else {}
        for name, path in _paths(kind).items():
            section = dict(fetch.get(path[0]) or {}) if len(path) > 1 else fetch
            put(section, path[-1], given[name])
            if section is not fetch:
                put(fetch, path[0], section)
        if kind == "upload" and given["files"]:
            fetch["upload"] = land(given["files"])
        if kind not in KINDS:
            fetch.setdefault(kind, {})
        try:
            entered = Document(fetch).read_as(FetchSpec).model_dump(exclude_defaults=True)
            self.fetch = written_keys.accept(entered, self.before, at=())
        except ProblemsError as error:
            self._refuse(kind, fetch, error)

    def _refuse(self, kind: str, fetch: dict[str, Any], error: ProblemsError) -> None:
        needed = {"upload": "files", "file": "file"}.get(kind, "url")
        if kind in KINDS and not (self.cleaned_data[needed] or fetch.get("upload") or self["url_env"].data):
            self.add_error(needed, "Choose a file." if kind == "upload" else "This is needed.")
            return
        names = {path: name for name, path in _paths(kind).items()}
        for problem in error.problems:
            name = names.get(problem.path)  # type: ignore[arg-type]
            self.add_error(name, problem.message if name else str(problem))

    @property
    def has_details(self) -> bool:
        return any(self[name].value() for name in (*_WEB, *_ANY, "url_env"))


def _paths(kind: str) -> Places:
    return PATHS.get(kind) or {"options": (kind,)} | _WEB | _ANY


def _kind_of(fetch: dict[str, Any]) -> str:
    if not fetch:
        return "upload"
    return "api" if fetch.get("paging") else Document(fetch).read_as(FetchSpec).kind


def _at(section: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        section = (section or {}).get(key)
    return section
