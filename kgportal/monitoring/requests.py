"""Counts, times and logs each request."""

import logging
import os
from collections.abc import Callable
from http import HTTPMethod
from time import perf_counter

from django.http import HttpRequest, HttpResponseBase
from prometheus_client import CollectorRegistry, Counter, Histogram
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

logger = logging.getLogger(__name__)

_own = CollectorRegistry()
_count = Counter("kgportal_requests", "Requests answered.", ["view", "method", "status"], registry=_own)
_seconds = Histogram(
    "kgportal_request_seconds",
    "Time until an answer began.",
    ["view"],
    buckets=[0.05, 0.1, 0.2, 0.5, 1, 2, 10],
    registry=_own,
)


def collector() -> Collector:
    """Under `kgportal serve`, the sum over all of this web server's processes."""
    return MultiProcessCollector(None) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else _own


class Measured:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        start = perf_counter()
        response = self.get_response(request)
        seconds, status = perf_counter() - start, response.status_code
        # Labels take only known values, or each odd request would add a time series for good.
        view = request.resolver_match.view_name if request.resolver_match else "none"
        method = request.method if request.method in HTTPMethod.__members__ else "other"
        _count.labels(view, method, status).inc()
        _seconds.labels(view).observe(seconds)
        if view != "health":
            # The query string stays out, since it may hold a sign-in code.
            fields = {"method": method, "path": request.path, "status": status, "ms": round(seconds * 1000)}
            logger.info("%(method)s %(path)s %(status)s, %(ms)s ms", fields, extra={"fields": fields})
        return response
