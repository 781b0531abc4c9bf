from django.urls import path

from publishing.public.views import concepts, records, releases, settings, sitemaps

urlpatterns = [
    path("public-pages/", settings.site, name="site"),
    path("public/", records.home, name="public"),
    path("public/search/", records.search, name="public-records"),
    path("public/record/", records.record, name="public-record"),
    path("public/vocabularies/", concepts.vocabularies, name="public-vocabularies"),
    path("public/vocabularies/<str:code>/", concepts.vocabulary, name="public-vocabulary"),
    path("public/concept/", concepts.concept, name="public-concept"),
    path("public/releases/", releases.listing, name="public-releases"),
    path("public/releases/<str:name>/", releases.release, name="public-release"),
    path("public/releases/<str:name>/<str:file>", releases.file, name="public-release-file"),
    path("sitemap.xml", sitemaps.index, name="sitemap"),
    path("sitemap-<slug:section>.xml", sitemaps.section, name="sitemap-section"),
    path("robots.txt", sitemaps.robots),
]
