"""Choosing a reply's media type by the request's `Accept` header."""

from collections.abc import Iterable

from django.http import HttpRequest


def preferred_type(request: HttpRequest, offered: Iterable[str]) -> str | None:
    """Parameters are ignored. Django alone would let a `charset` rule out each offer that lacks it."""
    bare = HttpRequest()
    bare.META["HTTP_ACCEPT"] = ",".join(
        f"{each.main_type}/{each.sub_type};q={each.quality}" for each in request.accepted_types
    )
    return bare.get_preferred_type(list(offered))
