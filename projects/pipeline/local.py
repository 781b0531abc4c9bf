"""Seeing a run of the pipeline to its end from a command, which may have to be its worker too."""

import multiprocessing
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from django.db import connections

from kgportal.errors import ConflictError
from kgportal.models.jobs import JobStatus
from projects.models.pipeline import PipelineRun, Step
from projects.pipeline import runs

PAUSE = 0.5


def run_and_wait(run: PipelineRun, workers: int, watch: Callable[[list[Step]], None]) -> None:
    """Each step gets a process, as under Celery: they run side by side, and a crash takes only its own."""
    processes: dict[int, BaseProcess] = {}
    try:
        while True:
            # Reaped first, since `recover` would take a dead child for alive until then.
            processes = {pk: process for pk, process in processes.items() if process.is_alive()}
            runs.recover()
            steps = list(Step.objects.filter(pipeline_run=run))
            watch(steps)
            if not any(step.active for step in steps):
                return
            due = [step.pk for step in steps if step.status == JobStatus.QUEUED and step.pk not in processes]
            for pk in due[: workers - len(processes)] if run.command else ():
                processes[pk] = _spawn(pk)
            if processes:
                wait([process.sentinel for process in processes.values()], PAUSE)
            else:
                time.sleep(PAUSE)
    except BaseException:
        with suppress(ConflictError):
            runs.cancel(None, run)
        raise
    finally:
        for process in processes.values():
            process.join(5)
            process.kill()


def _spawn(step_id: int) -> BaseProcess:
    connections.close_all()  # A child must not share the parent's.
    process = multiprocessing.get_context("fork").Process(target=_work, args=[step_id])
    process.start()
    return process


def _work(step_id: int) -> None:
    with suppress(KeyboardInterrupt):
        runs.execute(step_id)
    connections.close_all()
