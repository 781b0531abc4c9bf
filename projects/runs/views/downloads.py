from pathlib import PurePosixPath
from wsgiref.util import FileWrapper

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from ingest import landing
from ingest.models import Run
from ingest.runs.candidate_log import log_download
from ingest.runs.report import report_download
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.web.downloads import download
from projects.runs.views.pages import log_entries


@require_safe
@requires(Role.VIEWER)
def log(request: HttpRequest, pk: int) -> HttpResponseBase:
    run = get_object_or_404(Run, pk=pk)
    return log_download(run, log_entries(request, run))


@require_safe
@requires(Role.VIEWER)
def report(request: HttpRequest, pk: int) -> HttpResponseBase:
    return report_download(get_object_or_404(Run, pk=pk))


@require_safe
@requires(Role.CURATOR)
def landed(request: HttpRequest, pk: int, checksum: str) -> HttpResponseBase:
    """For curators only: a reply as fetched can repeat the key that it was asked with, in its next link."""
    fetched = get_object_or_404(Run, pk=pk).fetched
    for file in fetched.files if fetched else ():
        if file.checksum == checksum:
            chunks = FileWrapper(landing.open_landed(checksum), landing.CHUNK)
            return download(chunks, PurePosixPath(file.name).name, "application/octet-stream")
    raise Http404
