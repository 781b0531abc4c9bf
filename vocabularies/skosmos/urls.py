from django.urls import include, path, re_path

from vocabularies.skosmos.server import concepts, search, vocabularies

anywhere = [
    path("search", search.search),
    path("label", concepts.label),
    path("data", concepts.data),
    path("types", vocabularies.types),
]
in_vocabulary = [
    *anywhere,
    path("", vocabularies.vocabulary),
    path("vocabularyStatistics", vocabularies.statistics),
    path("topConcepts", vocabularies.top),
    path("groups", vocabularies.groups),
    path("lookup", search.lookup),
    path("index/", search.letters),
    path("index/<str:letter>", search.index),
    *(path(name, concepts.neighbours, {"relation": name}) for name in ("broader", "narrower", "related")),
    *(path(f"{name}Transitive", concepts.transitive, {"relation": name}) for name in ("broader", "narrower")),
    # `index` is left to the redirect that adds its slash.
    re_path(r"^(?!index$)(?P<name>\w+)$", vocabularies.unserved),
]

app_name = "skosmos"
urlpatterns = [
    path("rest/v1/vocabularies", vocabularies.vocabularies, name="vocabularies"),
    path("rest/v1/", include(anywhere)),
    path("rest/v1/<str:code>/", include(in_vocabulary)),
]
