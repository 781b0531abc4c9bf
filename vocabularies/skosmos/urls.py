from django.urls import include, path, re_path

from vocabularies.skosmos import concepts, describing, searching, views

anywhere = [
    path("search", searching.search),
    path("label", concepts.label),
    path("data", concepts.data),
    path("types", describing.types),
]
in_vocabulary = [
    *anywhere,
    path("", describing.vocabulary),
    path("vocabularyStatistics", describing.statistics),
    path("topConcepts", describing.top),
    path("groups", describing.groups),
    path("lookup", searching.lookup),
    path("index/", searching.letters),
    path("index/<str:letter>", searching.index),
    *(path(name, concepts.neighbours, {"relation": name}) for name in ("broader", "narrower", "related")),
    *(path(f"{name}Transitive", concepts.transitive, {"relation": name}) for name in ("broader", "narrower")),
    # `index` is left to the redirect that adds its slash.
    re_path(r"^(?!index$)(?P<name>\w+)$", describing.unserved),
]

app_name = "skosmos"
urlpatterns = [
    path("rest/v1/vocabularies", describing.vocabularies, name="vocabularies"),
    path("rest/v1/", include(anywhere)),
    path("rest/v1/<str:code>/", include(in_vocabulary)),
    # No code starts with a hyphen.
    path("vocabularies/-/skosmos/", views.servers, name="import"),
    path("vocabularies/-/skosmos/<str:code>/", views.origin, name="origin"),
]
