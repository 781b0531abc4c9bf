from collections.abc import Mapping
from io import BytesIO
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework import parsers
from rest_framework.exceptions import ParseError

from kgportal.formats.nesting import TOO_DEEP, levels
from kgportal.formats.text import storable


class JSONParser(parsers.JSONParser):
    """Refuses what no view could handle: a huge or deep body, and text that databases do not store."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        try:
            data = super().parse(BytesIO(body), media_type, parser_context)
            texts = [each for level in levels(data) for each in level if isinstance(each, str)]
        except RecursionError:
            raise ParseError(f"The body {TOO_DEEP}.") from None
        for text in texts:
            if storable(text) != text:
                raise ParseError(f"{'Null' if chr(0) in text else 'Surrogate'} characters are not allowed.")
        return data
