from typing import Any

from rest_framework.serializers import Serializer


def validated(shape: type[Serializer], data: Any, *, partial: bool = False) -> dict[str, Any]:
    """The values of a request's body or query. Bad ones end the request with a 400."""
    serializer = shape(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
