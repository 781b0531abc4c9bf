from itertools import chain

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from kgportal import __version__
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.models.jobs import JobStatus
from projects.status.metrics import Metrics
from projects.status.report import StatusReport

MOST_JOBS = 50


@require_safe
@never_cache
@requires(Role.ADMIN)
def status(request: HttpRequest) -> HttpResponse:
    report = StatusReport.now()
    jobs = sorted(chain(*report.jobs.values()), key=lambda job: job.status != JobStatus.RUNNING)
    context = {"report": report, "jobs": jobs[:MOST_JOBS], "job_count": len(jobs), "version": __version__}
    return render(request, "projects/status/status.html", context)


@require_safe
@never_cache
@requires(Role.VIEWER)
def metrics(request: HttpRequest) -> HttpResponse:
    """Open to viewers, so that Prometheus need hold no token that can change anything."""
    return HttpResponse(generate_latest(Metrics()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
