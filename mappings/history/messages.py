"""The toasts that confirm a decision and offer to undo it."""

from django.contrib import messages
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.html import format_html

from mappings.history.dependencies import followers
from mappings.models import Decision

CHANGED = "history-changed"
"""The event that an undo through htmx fires.

A page that updates itself in place has `hx-trigger="history-changed from:body"`, or `data-follows-history`
and a listener. Any other page is reloaded.
"""


def announce(request: HttpRequest, decision: Decision | None) -> None:
    """A toast that says what a decision did, with an Undo button. None says that nothing changed."""
    if decision is None:
        messages.info(request, "That is already so; nothing was changed.")
        return
    text = format_html(
        '{summary}<form method="post" action="{url}" hx-post="{url}" hx-target="closest .toast" '
        'hx-swap="outerHTML" data-undo="{id}"><input type="hidden" name="csrfmiddlewaretoken" '
        'value="{token}"><button class="small">{button}</button></form>',
        summary=f"Proposed to the admins: {decision}" if decision.proposed else decision,
        url=reverse("mappings:undo", args=[decision.pk]),
        id=decision.pk,
        token=get_token(request),
        button="Withdraw" if decision.proposed else "Undo",
    )
    messages.add_message(request, messages.INFO if decision.proposed else messages.SUCCESS, text)


def announce_undo(request: HttpRequest, entry: Decision) -> None:
    """A toast for whatever `undo` gave: an undo, the proposal of one, or a withdrawn proposal."""
    if entry.proposed:
        announce(request, entry)
    else:
        messages.success(request, f"Undone: {entry.undoes}" if entry.undoes else f"Withdrawn: {entry}")
    for later, how in followers(entry.undoes)[:3] if entry.undoes else ():
        messages.warning(request, f"Decision {later.pk} ({later}) still {how}, which is a candidate again.")
