"""The routes of whole vocabularies."""

from pathlib import PurePath

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import get_object_or_404

from exchange.marketplace.codes import namespace_of, served
from exchange.marketplace.server.protocol import Json, flag, paged
from exchange.marketplace.server.shapes import MarketplaceJson
from kgportal.accounts.roles import user_of
from kgportal.db.bulk import batched
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project
from kgportal.web.downloads import download
from vocabularies.actions import create_vocabulary, delete_vocabulary, save_vocabulary
from vocabularies.exports import export_skos
from vocabularies.imports import import_skos, preview_skos
from vocabularies.models import Concept, Vocabulary

LARGEST_MB = 10


def listing(request: HttpRequest) -> Json:
    envelope, part = paged(request, sorted(Vocabulary.objects.all(), key=lambda each: str(each).casefold()))
    return envelope | {"vocabularies": list(map(MarketplaceJson().vocabulary, part))}


def read(request: HttpRequest, code: str) -> Json:
    vocabulary, shapes = get_object_or_404(Vocabulary, code=code), MarketplaceJson()
    envelope, part = paged(request, served().filter(vocabulary=vocabulary).order_by("id"))
    return shapes.vocabulary(vocabulary) | {
        "description": vocabulary.description,
        "conceptResults": envelope | {"concepts": shapes.concepts(part)},
    }


def create(request: HttpRequest) -> Json:
    name, data = _upload(request)
    try:
        vocabulary, _ = create_vocabulary(PurePath(name).stem, (name, data), closed=flag(request, "closed"))
    except ConflictError as error:
        raise PortalError(str(error)) from None
    return MarketplaceJson().vocabulary(vocabulary)


def replace(request: HttpRequest, code: str) -> Json:
    get_object_or_404(Vocabulary, code=code)
    name, data = _upload(request)
    if PurePath(name).stem != code:
        raise PortalError(f"The file must be named after the vocabulary: {code}.ttl.")
    with Project.lock():
        vocabulary = save_vocabulary(code, closed=flag(request, "closed"))
        if not flag(request, "force"):
            for some in batched(preview_skos(vocabulary, name, data).differences["removed"]):
                if used := Concept.objects.filter(uri__in=[each.uri for each in some], uses__gt=0).first():
                    raise PortalError(f"The file lacks '{used}', which is in use. force=true removes it.")
        import_skos(vocabulary, name, data)
    return MarketplaceJson().vocabulary(vocabulary)


def set_closed(request: HttpRequest, code: str, closed: bool) -> Json:
    get_object_or_404(Vocabulary, code=code)
    return MarketplaceJson().vocabulary(save_vocabulary(code, closed=closed))


def delete(request: HttpRequest, code: str) -> HttpResponse:
    try:
        delete_vocabulary(get_object_or_404(Vocabulary, code=code), user_of(request))
    except ConflictError as error:
        raise PortalError(str(error)) from None
    return HttpResponse()


def export(request: HttpRequest, code: str) -> HttpResponseBase:
    vocabulary = get_object_or_404(Vocabulary, code=code)
    turtle = f"@prefix : <{namespace_of(vocabulary)}> .\n".encode() + export_skos(vocabulary, "turtle")
    return download(turtle, f"{code}.ttl", "text/turtle;charset=UTF-8")


def _upload(request: HttpRequest) -> tuple[str, bytes]:
    try:
        # Django itself reads the files of a POST only.
        files = (
            request.FILES if request.method == "POST" else request.parse_file_upload(request.META, request)[1]
        )
    except MultiPartParserError:
        files = {}  # type: ignore[assignment]
    if not (file := files.get("ttl")):
        raise PortalError("Send the vocabulary as a file, in the multipart field 'ttl'.")
    if (file.size or 0) > LARGEST_MB << 20:
        raise PortalError(f"The file is over the limit of {LARGEST_MB} MB.")
    return str(file.name), file.read()
