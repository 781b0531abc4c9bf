import json
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from ingest.models import Source
from kgportal.errors import PortalError
from kgportal.files import place_of
from kgportal.management.status_line import status_line
from kgportal.models.jobs import DONE, JobStatus
from kgportal.wording import counted
from projects.models.pipeline import Step
from projects.pipeline.plan import PipelinePlan, Selection

SELECTORS = {
    "--nodes": ("STEP", "only these, such as silver.courses,gold.csv"),
    "--from-nodes": ("STEP", "these and all that depend on them"),
    "--to-nodes": ("STEP", "these and all that they need"),
    "--namespace": ("NAME", "the steps of these layers, sources or formats"),
}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


class Command(BaseCommand):
    help = "Run the pipeline, or some of its steps, and wait for it. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        for option, (noun, meaning) in SELECTORS.items():
            parser.add_argument(option, metavar=f"{noun}[,…]", type=_names, action="extend", help=meaning)
        parser.add_argument("--force", action="store_true", help="run unchanged steps too")
        parser.add_argument("--queue", action="store_true", help="leave the steps to the portal's workers")
        parser.add_argument("--dry-run", action="store_true", help="only list the selected steps")
        parser.add_argument("--json", dest="as_json", action="store_true", help="print a list of the steps")

    def handle(self, *, force: bool, queue: bool, dry_run: bool, as_json: bool, **options: Any) -> None:
        from projects.pipeline import local, runs

        selection = Selection(*(options[key] or () for key in Selection._fields))
        if dry_run:
            chosen = PipelinePlan.of(Source.objects.all()).select(selection)
            listed = [{"name": name, "needs": needs} for name, needs in chosen.items()]
            self.stdout.write(json.dumps(listed, indent=2) if as_json else "\n".join(chosen))
            return
        run = runs.start(None, selection, force=force, here=not queue)
        told: set[int] = set()
        with status_line() as show:

            def watch(steps: list[Step]) -> None:
                width = max(len(step.name) for step in steps)
                for step in steps:
                    if not (step.active or as_json or step.pk in told):
                        told.add(step.pk)
                        self.stdout.write(f"{step.name:{width}}  {step.status:9}  {_line(step)}")
                        self.stdout.flush()
                busy = [f"{step}: {step.message}" for step in steps if step.status == JobStatus.RUNNING]
                show(" | ".join(busy) or "Waiting for a worker")

            local.run_and_wait(run, settings.KGPORTAL_WORKERS, watch)
        steps = list(run.steps.select_related("export", "run"))
        if as_json:
            self.stdout.write(json.dumps([_summary(step) for step in steps], indent=2))
        else:
            for step in steps:
                if step.waiting_edges:
                    self.stdout.write(f"{step.name}: {counted(step.waiting_edges, 'edge')} waiting.")
        if failed := [step for step in steps if step.status not in (*DONE, JobStatus.BLOCKED)]:
            raise PortalError("\n".join(f"{step} {step.status}. {step.message}" for step in failed))


def _file(step: Step) -> str | None:
    stored = step.export.file if step.export else step.result.get("file")
    return place_of(stored) if stored else None


def _line(step: Step) -> str:
    message, file = step.message.partition("\n")[0], _file(step) if step.layer == "gold" else None
    return f"{message}: {file}" if file else message


def _summary(step: Step) -> dict[str, Any]:
    fields = {"name": step.name, "status": step.status, "message": step.report, "needs": step.needs}
    return fields | {"run": step.run_id, "export": step.export_id, "file": _file(step)}
