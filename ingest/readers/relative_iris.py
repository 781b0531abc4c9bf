"""What the relative IRIs in a source's files stand for."""

import re
from collections.abc import Collection
from typing import Any
from urllib.parse import quote, unquote

from pyoxigraph import NamedNode, Quad

from ingest.readers.spec import ReadSpec
from kgportal.errors import PortalError

_FILE = "{file}"
_RELATIVE = "file://relative.invalid/"
"""What the parser resolves against, so that relative IRIs can be told from all others afterwards."""


def with_base(spec: ReadSpec, source: str) -> ReadSpec:
    """Unless `read.base` is set, relative IRIs belong to the source, so that no two sources share them."""
    return spec.model_copy(update={"base": spec.base or f"file:///{quote(source, safe='')}/{_FILE}"})


class RelativeIris:
    """With a base that ends in `{file}`, each belongs to its file, unless it names another of the `files`."""

    def __init__(self, base: str | None, file: str, files: Collection[str]) -> None:
        base = base or f"file:///{_FILE}"
        self._folder, self._file, self._files = base.removesuffix(_FILE), file, files
        try:
            NamedNode(self._folder + "name" * base.endswith(_FILE))
        except ValueError:
            raise PortalError(
                f"read.base: '{base}' is not an absolute IRI, which may end in {_FILE}."
            ) from None
        self.parser_base = _RELATIVE + quote(file) if base.endswith(_FILE) else base

    def resolve(self, quad: Quad) -> Quad:
        """A statement that was parsed with `parser_base`, with its final IRIs."""
        return Quad(*map(self._resolve, quad.triple)) if _RELATIVE in str(quad) else quad

    def _resolve(self, term: Any) -> Any:
        if not isinstance(term, NamedNode) or not term.value.startswith(_RELATIVE):
            return term
        reference = term.value.removeprefix(_RELATIVE)
        path = re.split("[?#]", reference, maxsplit=1)[0]
        if unquote(path) == self._file or unquote(path) in self._files:
            iri = self._folder + quote(unquote(path)) + reference.removeprefix(path)
        else:
            iri = f"{self._folder}{quote(self._file)}/{reference}"
        try:
            return NamedNode(iri)
        except ValueError as error:
            raise PortalError(f"read.base makes <{iri}>, which is not an IRI ({error}).") from None
