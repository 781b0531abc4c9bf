"""The pages of named graphs."""

from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from exchange.models.rdf import NamedGraph, Submission
from exchange.named_graphs import graphs
from exchange.named_graphs.downloads import graph_download
from exchange.named_graphs.forms import ACCEPT, GraphSettingsForm, RegisterForm
from exchange.named_graphs.literals import concept_predicates
from exchange.named_graphs.uploads import Upload
from exchange.triples.translator import Translator
from exchange.triplestore import lag
from exchange.triplestore.names import concepts_graph
from ingest.models import Run
from kgportal.accounts.roles import check_role, requires, user_of
from kgportal.errors import PortalError
from kgportal.formats.rdf.syntaxes import FORMATS
from kgportal.models import Role
from kgportal.web.downloads import download
from kgportal.web.forms import errors_shown_on
from kgportal.web.pagination import page_of

form_page = require_http_methods(["GET", "HEAD", "POST"])


@requires(Role.VIEWER)
@require_safe
def graph_list(request: HttpRequest) -> HttpResponse:
    waiting = Q(submissions__run__status__in=Run.ACTIVE)
    listed = NamedGraph.objects.defer("shapes").annotate(
        count=Count("submissions"),
        waiting=Count("submissions", filter=waiting),
        latest=Max("submissions__created"),
    )
    context = {"page": page_of(request, listed.order_by("iri")), "lag": lag.measure()}
    return render(request, "exchange/named_graphs/graphs.html", context)


@requires(Role.CURATOR)
@form_page
def register(request: HttpRequest) -> HttpResponse:
    form = RegisterForm(request.POST, request.FILES) if request.method == "POST" else RegisterForm()
    if form.is_valid():
        values = form.cleaned_data
        with errors_shown_on(form):
            graph = graphs.register(
                values["iri"],
                values["description"],
                resolves_literals=values["resolves_literals"],
                shapes=values["shapes"] and Upload.of(values["shapes"]),
            )
            return redirect(graph)
    return render(
        request, "exchange/named_graphs/settings.html", {"form": form}, status=400 if form.errors else 200
    )


@requires(Role.CURATOR)
@form_page
def graph_settings(request: HttpRequest, pk: int) -> HttpResponse:
    graph = get_object_or_404(NamedGraph, pk=pk)
    initial = {"description": graph.description, "resolves_literals": graph.resolves_literals}
    posted = request.POST if request.method == "POST" else None
    form = GraphSettingsForm(posted, request.FILES or None, initial=initial)
    if not graph.shapes:
        del form.fields["remove_shapes"]
    if form.is_valid():
        values = form.cleaned_data
        with errors_shown_on(form):
            if values["shapes"] or values.get("remove_shapes"):
                graphs.set_shapes(graph, values["shapes"] and Upload.of(values["shapes"]))
            graphs.configure(user_of(request), graph, **{name: values[name] for name in initial})
            messages.success(request, "The settings are saved.")
            return redirect(graph)
    context = {"form": form, "graph": graph}
    return render(request, "exchange/named_graphs/settings.html", context, status=400 if form.errors else 200)


@requires(Role.CURATOR)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    graph = get_object_or_404(NamedGraph.objects.select_related("dataset"), pk=pk)
    if request.POST.get("iri", "").strip() != graph.iri:
        raise PortalError(f"Nothing was deleted. To delete the graph, type its IRI: {graph.iri}")
    graphs.delete(user_of(request), graph)
    messages.success(request, f"{graph} is deleted.")
    return redirect("exchange:graphs")


@requires(Role.VIEWER)
@form_page
def graph_page(request: HttpRequest, pk: int) -> HttpResponse:
    graph, problems = get_object_or_404(NamedGraph, pk=pk), []
    if request.method == "POST":
        check_role(request.user, Role.CURATOR)
        try:
            count = len(
                graphs.submit(user_of(request), graph, [*map(Upload.of, request.FILES.getlist("files"))])
            )
            messages.success(request, f"{count} file{pluralize(count, ' is,s are')} queued.")
            return redirect(graph)
        except PortalError as error:
            problems = str(error).splitlines()
    context = {
        "graph": graph,
        "problems": problems,
        "page": page_of(request, graph.submissions.select_related("run", "withdrawal"), 25),
        "standing": graph.submissions.standing().count(),
        "busy": Run.objects.filter(dataset=graph.dataset_id, status__in=Run.ACTIVE).order_by("id").first(),
        "predicates": sorted(concept_predicates(graph, Translator()).values()),
        "concepts_graph": concepts_graph(graph.pk),
        "formats": FORMATS.values(),
        "accept": ACCEPT,
        "query": f"SELECT ?s ?p ?o\nWHERE {{ GRAPH <{graph.iri}> {{ ?s ?p ?o }} }}\nLIMIT 100\n",
    }
    return render(request, "exchange/named_graphs/graph.html", context, status=400 if problems else 200)


@requires(Role.VIEWER)
@require_safe
def download_graph(request: HttpRequest, pk: int) -> HttpResponseBase:
    graph, as_of = get_object_or_404(NamedGraph, pk=pk), request.GET.get("as_of")
    submission = get_object_or_404(graph.submissions, pk=as_of) if as_of else None
    return graph_download(graph, request.GET.get("format", "turtle"), submission)


@requires(Role.VIEWER)
@require_safe
def download_shapes(request: HttpRequest, pk: int) -> HttpResponseBase:
    graph = get_object_or_404(NamedGraph.objects.exclude(shapes=""), pk=pk)
    return download(graph.shapes, f"graph-{pk}-shapes.ttl", "text/turtle")


@requires(Role.CURATOR)
@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    submission = get_object_or_404(Submission.objects.select_related("graph"), pk=pk)
    graphs.withdraw(user_of(request), submission)
    messages.success(request, f"{submission.name} is being withdrawn.")
    return redirect(submission.graph)
