"""The portal's figures for Prometheus. They are read from its stores, so every web server gives the same."""

from collections.abc import Iterator, Mapping

from django.db.models import Max, Min
from django.utils import timezone
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ingest.models import Run
from kgportal import __version__
from kgportal.models import Process
from kgportal.models.jobs import JobStatus
from kgportal.monitoring import requests
from projects.status.report import StatusReport
from vocabularies.models import Concept


class Metrics(Collector):
    def collect(self) -> Iterator[Metric]:
        report = StatusReport.now()
        yield _each("info", "The version that answers.", "version", {__version__: 1})
        yield _one("problems", "Problems that the status page lists.", len(report.problems))
        up = {store.key: int(not store.error) for store in report.stores}
        yield _each("store_up", "Whether a store works.", "store", up)
        alive = {kind: report.alive[kind] for kind in Process.Kind.values}
        yield _each("processes", "Processes that are alive.", "kind", alive)
        yield _each("queued_tasks", "Tasks that wait in the broker.", "queue", report.queues)
        runs = {status: report.runs[status] for status in Run.Status.values}
        yield _each("runs", "Runs that the portal holds.", "status", runs)
        for status in (JobStatus.QUEUED, JobStatus.RUNNING):
            counts = {kind: sum(job.status == status for job in jobs) for kind, jobs in report.jobs.items()}
            yield _each(f"jobs_{status}", f"Jobs that are {status}.", "kind", counts)
        yield _one("run_wait_seconds", "How long the oldest queued run has waited.", _longest_wait())
        yield _each("last_success_timestamp_seconds", "When a source last ran well.", "source", _successes())
        yield _one("candidates", "Candidates that await review.", Concept.objects.count_awaiting())
        yield _one("sparql_lag_seconds", "How far the SPARQL index is behind.", report.sparql.seconds)
        yield _one("home_free_bytes", "Free space in this web server's home folder.", report.free_bytes)
        yield from requests.collector().collect()


def _longest_wait() -> float:
    oldest = Run.objects.filter(status=Run.Status.QUEUED).aggregate(at=Min("created"))["at"]
    return (timezone.now() - oldest).total_seconds() if oldest else 0


def _successes() -> dict[str, float]:
    succeeded = Run.objects.filter(status=Run.Status.SUCCEEDED, finished__isnull=False).order_by()
    return {
        name: at.timestamp() for name, at in succeeded.values_list("dataset__name").annotate(Max("finished"))
    }


def _one(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"kgportal_{name}", meaning, value)


def _each(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"kgportal_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
