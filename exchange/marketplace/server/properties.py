"""The schema's properties, as property types."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from exchange.marketplace.server.protocol import InvalidFieldError, Json, body_of, paged, text_of
from exchange.marketplace.server.shapes import MarketplaceJson
from kgportal.accounts.roles import user_of
from kgportal.errors import ConflictError, PortalError
from kgportal.text import clean, key_of
from mappings.history.optimistic_lock import version_of
from mappings.models import NAME, Property
from mappings.schema.declarations import declarations
from mappings.schema.edits import delete_element, save_element

TYPES = {"text": "string", "integer": "int", "number": "float"}
"""The kinds of property that a Marketplace has another word for."""
KINDS = {TYPES.get(kind, kind): kind for kind in Property.Kind.values}


def label_of(name: str) -> str:
    words = name.replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]


def _all() -> list[Json]:
    shapes = MarketplaceJson()
    properties = Property.objects.exclude(name=NAME).order_by("id").prefetch_related("vocabularies")
    return [
        {
            "code": each.name,
            "label": label_of(each.name),
            "type": TYPES.get(each.kind, each.kind),
            "groupName": "Categorisation" if each.takes_concepts else "Other",
            "hidden": not each.active,
            "ord": number,
            "allowedVocabularies": list(map(shapes.vocabulary, each.vocabularies.all())),
        }
        for number, each in enumerate(properties, 1)
    ]


def listing(request: HttpRequest) -> Json:
    wanted = key_of(request.GET.get("q", ""))
    envelope, part = paged(request, [each for each in _all() if wanted in key_of(each["code"])])
    return envelope | {"propertyTypes": part}


def read(request: HttpRequest, code: str) -> Json:
    for each in _all():
        if each["code"] == code:
            return each
    raise Http404


def create(request: HttpRequest) -> Json:
    body = body_of(request)
    code = clean(text_of(body, "code", 200, required=True))
    if Property.objects.filter(name=code).exists():
        raise PortalError(f"Property type with code = '{code}' already exists.")
    text_of(body, "type", 20, required=True)
    save_element(user_of(request), "properties", code, _declared(body, {"many": True}))
    return read(request, code)


def update(request: HttpRequest, code: str) -> Json:
    read(request, code)
    old = declarations()["properties"][code]
    save_element(user_of(request), "properties", code, _declared(body_of(request), old), version_of(old))
    return read(request, code)


def delete(request: HttpRequest, code: str) -> HttpResponse:
    try:
        delete_element(user_of(request), "properties", get_object_or_404(Property, name=code).name)
    except ConflictError as error:
        raise PortalError(str(error)) from None
    return HttpResponse()


def _declared(body: Json, old: Json) -> Json:
    kind = "concept" if "vocabularies" in old else old.get("type", "text")
    if type := text_of(body, "type", 20).lower():
        if type not in KINDS:
            raise InvalidFieldError("type", f"The types are {', '.join(KINDS)}.")
        kind = KINDS[type]
    own = ("type", "many", "fuse") if kind == "concept" else ("vocabularies",)
    new = {name: value for name, value in old.items() if name not in own}
    new |= {"vocabularies": body.get("allowedVocabularies") or []} if kind == "concept" else {"type": kind}
    return new | ({"active": body["hidden"] is not True} if "hidden" in body else {})
