from typing import Any

from rest_framework.serializers import CharField, Serializer, ValidationError

from kgportal.formats.text import ENCODING_HELP, check_encoding


class EncodingField(CharField):
    """For every route that imports a table."""

    def __init__(self) -> None:
        super().__init__(required=False, allow_blank=True, help_text=ENCODING_HELP)

    def to_internal_value(self, data: Any) -> str:
        try:
            return check_encoding(super().to_internal_value(data))
        except ValueError as error:
            raise ValidationError(str(error)) from error


def validated(shape: type[Serializer], data: Any, *, partial: bool = False) -> dict[str, Any]:
    """The values of a request's body or query. Bad ones end the request with a 400."""
    serializer = shape(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
