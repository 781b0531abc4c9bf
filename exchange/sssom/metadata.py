"""A mapping set's metadata, where it is a YAML file of its own."""

from typing import Any

from kgportal.errors import PortalError
from kgportal.formats.documents import Document
from kgportal.formats.text import decode

_NAME = "The metadata file"


def external_metadata(data: bytes) -> dict[str, Any]:
    try:
        text = decode(data, setting=None)
    except PortalError as error:
        raise PortalError(f"{_NAME}: {error}") from None
    if not isinstance(metadata := Document.parse(text, _NAME).data, dict):
        raise PortalError(f"{_NAME} must be YAML with keys such as curie_map.")
    return metadata
