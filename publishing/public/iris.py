"""Leading a visitor from the IRI of a record or a concept to its public page."""

from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect

from exchange.sparql.dereference import ids_meant, spellings
from exchange.triples.translator import Translator
from ingest.graph.former_ids import followed
from ingest.graph.part import Part
from kgportal.web.error_pages import not_found
from publishing.public.addresses import concept_address, record_address
from vocabularies.models import Concept


def page_of_iri(request: HttpRequest) -> HttpResponseBase:
    rdf = Translator()
    for iri in spellings(request, rdf):
        if nodes := Part(map(followed, ids_meant(iri, rdf))).nodes():
            return HttpResponseRedirect(record_address(nodes[0].id), status=303)
        if Concept.objects.active().filter(uri=iri.value).exists():
            return HttpResponseRedirect(concept_address(iri.value), status=303)
    return not_found(request, Http404())
