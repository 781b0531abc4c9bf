from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin


class OwnIris(MiddlewareMixin):
    """Answers for IRIs under the portal's address. A route could not: `base_iri` may have any path."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if response.status_code != 404 or request.resolver_match or request.method not in ("GET", "HEAD"):
            return response
        from exchange.sparql.dereference import resolve

        return resolve(request) or response
