from functools import partial

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from exchange.marketplace.server import accounts, concepts, properties, search, vocabularies
from exchange.marketplace.server.protocol import route
from kgportal.models import Role

admin_route = partial(route, Role.ADMIN)
_concept = route(get=concepts.read, put=concepts.update, delete=concepts.delete)
_actions = {("PUT", "commit"): route(put=concepts.commit), ("POST", "merge"): route(post=concepts.merge)}


@csrf_exempt
@login_not_required
def concept(request: HttpRequest, vocabulary: str, rest: str) -> HttpResponseBase:
    """A code may hold slashes, so only the method tells whether its last part is an action."""
    code, _, action = rest.rpartition("/")
    if code and (view := _actions.get((str(request.method), action))):
        return view(request, vocabulary=vocabulary, code=code)
    return _concept(request, vocabulary=vocabulary, code=rest)


urlpatterns = [
    path("auth/sign-in", route(None, post=accounts.sign_in)),
    path("auth/me", route(get=accounts.me)),
    path("vocabularies", admin_route(get=vocabularies.listing, post=vocabularies.create)),
    path(
        "vocabularies/<code>",
        admin_route(get=vocabularies.read, put=vocabularies.replace, delete=vocabularies.delete),
    ),
    path("vocabularies/<code>/close", admin_route(put=vocabularies.set_closed), {"closed": True}),
    path("vocabularies/<code>/open", admin_route(put=vocabularies.set_closed), {"closed": False}),
    path("vocabularies/<code>/export", route(get=vocabularies.export)),
    path("vocabularies/<vocabulary>/concepts", route(post=concepts.create)),
    path("vocabularies/<vocabulary>/concepts/<path:rest>", concept),
    path("concept-search", route(get=search.search)),
    path("property-types", admin_route(get=properties.listing, post=properties.create)),
    path(
        "property-types/<code>",
        admin_route(get=properties.read, put=properties.update, delete=properties.delete),
    ),
]
