"""The public copies of releases."""

from django.http import HttpRequest, HttpResponseBase

from publishing.public import schema_org
from publishing.public.access import page, public_page
from publishing.releases.public_copies import offered, offered_named, public_download


@public_page
def listing(request: HttpRequest) -> HttpResponseBase:
    return page(request, "releases", releases=offered())


@public_page
def release(request: HttpRequest, name: str) -> HttpResponseBase:
    found = offered_named(name)
    return page(request, "release", release=found, data=schema_org.release(request, found))


@public_page
def file(request: HttpRequest, name: str, file: str) -> HttpResponseBase:
    return public_download(name, file)
