"""Runs several processes as one: all start, and all end when one does or a signal asks."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from kgportal.errors import PortalError

logger = logging.getLogger(__name__)

GRACE_SECONDS = 8
RESTART_SECONDS = 5
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
PR_SET_PDEATHSIG = 1
NICENESS = 10


@dataclass(frozen=True)
class Service:
    """A process for `supervise` to run."""

    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    descriptors: tuple[int, ...] = ()
    essential: bool = True
    """The portal works without a service that is not, which is started again when it ends."""
    log: Path | None = None
    """Takes its error output."""
    kill_switch: Path | None = None
    """Whoever makes this file has the service killed."""
    background: bool = False
    """It gives way to the others when the processors are busy."""


def supervise(services: list[Service], ready: Callable[[], bool], announce: Callable[[], None]) -> None:
    """Calls `announce` once `ready` holds. Returns after a signal, and raises if an essential one ends."""
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in STOP_SIGNALS
        # nohup asks for a hang-up to be ignored.
        if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN)
    }
    processes: dict[str, subprocess.Popen] = {}
    restarts: dict[str, float] = {}
    announced = False
    try:
        for service in services:
            processes[service.name] = _start(service)
        while not received:
            for service in services:
                name = service.name
                if service.kill_switch and service.kill_switch.exists():
                    service.kill_switch.unlink()
                    processes[name].kill()
                if (status := processes[name].poll()) is None or received:
                    continue
                how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                if service.essential:
                    raise PortalError(f"The {name} {how}, so the portal has stopped.")
                if name not in restarts:
                    restarts[name] = time.monotonic() + RESTART_SECONDS
                    where = f" See {service.log}." if service.log else ""
                    logger.warning("The %s %s, and will be started again.%s", name, how, where)
                elif restarts[name] < time.monotonic():
                    del restarts[name]
                    processes[name] = _start(service)
            if not announced and ready():
                announce()
                announced = True
            time.sleep(0.1)
    finally:
        _stop(list(processes.values()), impatient=lambda: len(received) > 1)
        for number, handler in previous.items():
            signal.signal(number, handler)


def _start(service: Service) -> subprocess.Popen:
    # In a session of its own, a service hears of Ctrl-C only from here, and its children end with it.
    with service.log.open("a") if service.log else nullcontext() as log:
        process = subprocess.Popen(
            service.command,
            env=os.environ | service.environment,
            stdin=subprocess.DEVNULL,
            stderr=log,
            pass_fds=service.descriptors,
            start_new_session=True,
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )
    if service.background:
        _give_way(process.pid)
    return process


def _give_way(pid: int) -> None:
    with suppress(OSError):  # It may be nicer already, or the system may have no autogroups.
        os.setpriority(os.PRIO_PROCESS, pid, NICENESS)
        # Linux may share time among sessions first. It lets their niceness change only every 0.1 s.
        time.sleep(0.11)
        Path(f"/proc/{pid}/autogroup").write_text(str(NICENESS))


def _end_with_parent() -> None:
    """Even a supervisor that is killed outright leaves nothing holding the port."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _stop(processes: list[subprocess.Popen], impatient: Callable[[], bool]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(p.poll() is None for p in processes) and time.monotonic() < deadline and not impatient():
        time.sleep(0.05)
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
