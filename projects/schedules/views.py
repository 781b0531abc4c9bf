"""A source's schedule, and who is told of its runs."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from ingest.models import Source
from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.redirects import go_back
from projects.models.notices import Notice, Subscription
from projects.notices import outbox, subscriptions
from projects.schedules.forms import ScheduleForm, SubscriptionForm
from projects.schedules.timetable import next_runs
from projects.sources import edits
from projects.sources.wording import input_of

PRESETS = {
    "Every hour": "0 * * * *",
    "Every night": "30 2 * * *",
    "Every Monday": "30 2 * * mon",
    "Every month": "30 2 1 * *",
}
LATEST_NOTICES = 10


@require_http_methods(["GET", "HEAD", "POST"])
@requires(Role.CURATOR)
def schedule(request: HttpRequest, name: str) -> HttpResponse:
    source = get_object_or_404(Source.objects, name=name)
    if request.method != "POST":
        return _page(request, source)
    form = ScheduleForm(request.POST)
    if not form.is_valid():
        return _page(request, source, form=form)
    edits.change(user_of(request), source, form.cleaned_data)
    line = form.cleaned_data["schedule"]
    messages.success(request, "The schedule is saved." if line else f"{source} runs only on request.")
    return redirect("projects:source-schedule", name)


@require_POST
@requires(Role.CURATOR)
def subscribe(request: HttpRequest, name: str) -> HttpResponse:
    source = get_object_or_404(Source.objects, name=name)
    form = SubscriptionForm(request.POST)
    if form.is_valid():
        try:
            subscription = subscriptions.subscribe(source, **form.cleaned_data)
        except PortalError as error:
            form.add_error("address", str(error))
        else:
            messages.success(request, f"Notices will go to {subscription}.")
            return redirect("projects:source-schedule", name)
    return _page(request, source, subscription_form=form)


@require_POST
@requires(Role.CURATOR)
def unsubscribe(request: HttpRequest, pk: int) -> HttpResponse:
    subscription = get_object_or_404(Subscription, pk=pk)
    subscription.delete()
    messages.success(request, f"Notices no longer go to {subscription}.")
    return redirect("projects:source-schedule", subscription.source.name)


@require_POST
@requires(Role.CURATOR)
def test(request: HttpRequest, pk: int) -> HttpResponse:
    subscription = get_object_or_404(Subscription, pk=pk)
    outbox.send_test(subscription)
    messages.success(request, f"A test notice has gone to {subscription}.")
    return redirect("projects:source-schedule", subscription.source.name)


@require_POST
@requires(Role.CURATOR)
def send_again(request: HttpRequest, pk: int) -> HttpResponse:
    notice = get_object_or_404(Notice, pk=pk)
    outbox.send(notice)
    if notice.error:
        raise PortalError(notice.error)
    messages.success(request, f"The notice has gone to {notice.subscription}.")
    return go_back(request, notice.run.get_absolute_url())


def _page(request: HttpRequest, source: Source, **forms: object) -> HttpResponse:
    notices = Notice.objects.filter(subscription__source=source).select_related("subscription")
    context = {
        "source": source,
        "tab": "schedule",
        "input": input_of(source.fetch),
        "form": ScheduleForm(initial={"schedule": source.schedule}),
        "subscription_form": SubscriptionForm(),
        "presets": PRESETS,
        "next_runs": next_runs(source, 3),
        "time_zone": settings.TIME_ZONE,
        "has_mail": bool(settings.EMAIL_HOST),
        "subscriptions": source.subscriptions.all(),
        "notices": notices[:LATEST_NOTICES],
    }
    return render(request, "projects/schedules/schedule.html", context | forms, status=422 if forms else 200)
