"""The check for dead links: a job that asks each host slowly, and judges a link over several days."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from django.utils import timezone

from curation.models import CheckedLink, LinkCheck
from curation.table.filters import Filter
from curation.table.selection import Selection
from ingest.graph.index.upkeep import catch_up
from kgportal.db.bulk import batched
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from kgportal.models.jobs import JobStatus
from kgportal.outbound import OutboundError, PrivateHostError
from kgportal.outbound.client import PASSING, REDIRECTS, Client, Limits, resolve
from kgportal.outbound.replies import Reply

State = CheckedLink.State

PAUSE = 1.0
"""Seconds between one reply of a host and the next request to it."""
TURN = 60
"""Seconds after which the job lets others have its worker."""
TIMEOUT = 15
PATIENCE = 15
"""A host that asks for a longer wait, or asks twice, is left for the next check."""
FRESH = timedelta(days=30)
"""How long a link that is not in doubt is left alone."""
AGAIN = timedelta(hours=20)
"""How long any other is: a little under a day, for a daily schedule."""
HOUR = 3600
STRIKES = 3
"""So many failures in a row make a link dead."""
GONE = {404, 410}


class BusyHostError(Exception):
    def __init__(self, until: datetime) -> None:
        self.until = until


class Prober:
    """Requests addresses at a pace that each host can bear, redirects included."""

    def __init__(self, client: Client, held: dict[str, datetime]) -> None:
        self._client, self.held = client, held
        """The hosts that have asked to be left alone, and until when."""
        self._ready: dict[str, float] = {}

    def judge(self, url: str) -> tuple[State, str]:
        """By HEAD or, since many servers answer that wrongly, by GET."""
        with suppress(OutboundError):
            if self._follow("HEAD", url).status < 300:
                return State.ALIVE, ""
        try:
            reply = self._follow("GET", url)
        except PrivateHostError as error:
            return State.UNKNOWN, str(error)
        except OutboundError as error:
            return State.FAILING, str(error)
        if reply.status < 300:
            return State.ALIVE, ""
        failing = reply.status in PASSING or 500 <= reply.status < 600
        # Any other refusal, such as 403, is of robots or of those with no account.
        state = State.DEAD if reply.status in GONE else State.FAILING if failing else State.UNKNOWN
        return state, f"{reply.summary()}."

    def _follow(self, method: str, url: str) -> Reply:
        url, seen = resolve(url, ""), set()
        while True:
            reply = self._ask(method, url)
            seen.add(url)
            # A circle is what a site that insists on cookies gives, so it says nothing of the link.
            if reply.status not in REDIRECTS or len(seen) > self._client.limits.redirects:
                return reply
            if (url := resolve(url, reply.headers.get("Location", ""))) in seen:
                return reply

    def _ask(self, method: str, url: str) -> Reply:
        if (host := host_of(url)) in self.held and self.held[host] > timezone.now():
            raise BusyHostError(self.held[host])
        for _ in range(2):
            time.sleep(max(self._ready.get(host, 0) - time.monotonic(), 0))
            try:
                reply = self._client.probe(method, url)
            finally:
                self._ready[host] = time.monotonic() + PAUSE
            if not reply.is_rate_limit():
                return reply
            asked = AGAIN.total_seconds() if (seconds := reply.retry_after()) is None else seconds
            if asked > PATIENCE:
                break
            self._ready[host] += asked
        self.held[host] = timezone.now() + timedelta(seconds=min(max(asked, HOUR), FRESH.total_seconds()))
        raise BusyHostError(self.held[host])


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def check_links(check: LinkCheck, tick: Callable[[str], None] = lambda doing: None) -> bool:
    """Check for one turn the links that were due when the check began. True if none is left."""
    began = check.began or timezone.now()
    asked = {host: datetime.fromisoformat(until) for host, until in check.held.items()}
    held = {host: until for host, until in asked.items() if until > timezone.now()}
    due, deadline = _due(began, held), time.monotonic() + TURN
    try:
        with Client(limits=Limits(timeout=TIMEOUT, deadline=2 * TIMEOUT)) as client:
            prober = Prober(client, held)
            for done, url in enumerate(due):
                if done and time.monotonic() > deadline:
                    return False
                tick(f"{len(due) - done:,} links to go")
                if host_of(url) not in held:
                    _check(prober, url)
        return True
    finally:
        check.held = {host: until.isoformat() for host, until in held.items()}
        LinkCheck.objects.filter(pk=check.pk).update(held=check.held)


def _due(began: datetime, held: dict[str, datetime]) -> list[str]:
    """Hosts take turns, so that one's pause is spent on others. Links that no record has are forgotten."""
    selection = Selection(Filter.parse())
    shown = f"{selection.arrays.addresses()} SEMI JOIN {selection.relation} USING (n)"
    urls = set(
        selection.db.column(f"SELECT DISTINCT value FROM {shown} WHERE value SIMILAR TO '(?i)https?://.*'")
    )
    known = dict(CheckedLink.objects.values_list("url", "due"))
    for unused in batched(known.keys() - urls):
        CheckedLink.objects.filter(pk__in=map(CheckedLink.key_of, unused)).delete()
    turns: Counter[str] = Counter()
    queue = []
    for url in sorted(urls):
        if known.get(url, began) <= began and (host := host_of(url)) not in held:
            turns[host] += 1
            queue.append((turns[host], url))
    return [url for _, url in sorted(queue)]


def _check(prober: Prober, url: str) -> None:
    link = CheckedLink.objects.filter(pk=(key := CheckedLink.key_of(url))).first() or CheckedLink(key, url)
    try:
        state, problem = prober.judge(url)
    except BusyHostError as busy:
        link.due = busy.until  # What was known of it stands.
    else:
        link.failures = link.failures + 1 if state == State.FAILING else 0
        still_dead = state == State.FAILING and (link.failures >= STRIKES or link.state == State.DEAD)
        link.state, link.problem = State.DEAD if still_dead else state, problem.replace("\0", "")
        link.checked = timezone.now()
        link.due = link.checked + (FRESH if state in (State.ALIVE, State.UNKNOWN) else AGAIN)
    link.save()


class LinkChecks(JobKind[LinkCheck]):
    model = LinkCheck
    attempts = 3

    def perform(self, claim: Claim[LinkCheck]) -> None:
        catch_up()
        if not check_links(claim.job, claim.tick):
            time.sleep(PAUSE)  # The next turn may start at once, and does not know whom this one has asked.
            claim.postpone(claim.doing, counts=False)
        hosts = ", ".join(sorted(claim.job.held)[:5])
        claim.end(JobStatus.SUCCEEDED, hosts and f"The rest waits for the next check, as asked by {hosts}.")
