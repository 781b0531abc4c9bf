"""The addresses of records and concepts on the public pages."""

from django.urls import reverse


def record_address(id: str) -> str:
    return reverse("publishing:public-record", query={"id": id})


def concept_address(uri: str) -> str:
    return reverse("publishing:public-concept", query={"uri": uri})
