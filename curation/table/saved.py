"""Views of the table that are saved by name, for everyone in the portal."""

from django.core.exceptions import PermissionDenied
from django.http import QueryDict

from curation.models import SavedView
from curation.table.layout import Layout
from kgportal.errors import PortalError
from kgportal.models import Project, User
from kgportal.text import clean

LONGEST_NAME = 100


def save_view(user: User, name: str, query: str) -> SavedView:
    """With the columns that it shows now. It replaces a view of that name that the user may delete."""
    if not 0 < len(name := clean(name)) <= LONGEST_NAME:
        raise PortalError(f"A view needs a name of up to {LONGEST_NAME} characters.")
    layout = Layout(QueryDict(query))
    saved = {"author": user, "query": layout.query(column=layout.rows.columns, facet=layout.open_facets)}
    with Project.lock():
        if (old := SavedView.objects.filter(name=name).first()) and not may_delete(user, old):
            raise PortalError(f"A colleague has saved a view as '{name}'. Choose another name.")
        return SavedView.objects.update_or_create(name=name, defaults=saved)[0]


def delete_view(user: User, view: SavedView) -> None:
    if not may_delete(user, view):
        raise PermissionDenied("Only its author or an admin can delete a view.")
    view.delete()


def may_delete(user: User, view: SavedView) -> bool:
    return user.can_administer or (user.can_curate and view.author_id == user.pk)
