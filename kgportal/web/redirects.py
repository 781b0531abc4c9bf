from django.http import HttpRequest, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme


def go_back(request: HttpRequest, otherwise: str = "/") -> HttpResponseRedirect:
    """To the page that a form was on, with its filters, or that its `next` names."""
    for address in (request.POST.get("next", ""), request.headers.get("Referer", "")):
        if url_has_allowed_host_and_scheme(address, request.get_host()):
            return HttpResponseRedirect(address)
    return HttpResponseRedirect(otherwise)
