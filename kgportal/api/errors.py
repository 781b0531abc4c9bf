from typing import Any

from rest_framework import views
from rest_framework.response import Response

from kgportal.errors import PortalError
from kgportal.web.middleware import status_of


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, PortalError):
        return Response({"detail": str(error)}, status=status_of(error))
    return views.exception_handler(error, context)
