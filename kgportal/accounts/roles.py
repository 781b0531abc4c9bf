"""Who may do what on pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

from kgportal.models import Role, User

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def has_role(user: object, role: Role) -> bool:
    return isinstance(user, User) and user.has_role(role)


def check_role(user: object, role: Role) -> None:
    if not has_role(user, role):
        raise PermissionDenied(f"This needs the {role} role. An admin can give it to you.")


def user_of(request: Any) -> User:
    """The signed-in account of a page's or the API's request, with its type."""
    check_role(request.user, Role.VIEWER)
    return request.user


def requires(role: Role) -> Callable[[View], View]:
    """Decorates a view: an account below `role` gets a 403 page."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            check_role(request.user, role)
            return view(request, *args, **kwargs)

        return cast(View, guarded)

    return decorate
