from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest


def page_of(request: HttpRequest, items: Any, per_page: int = 50) -> Page:
    """The page that `?page=` names, or the nearest one. Show its links with partials/pagination.html."""
    return Paginator(items, per_page).get_page(request.GET.get("page"))
