from ingest.runs import chunk_worker
from kgportal.celery import app


@app.task
def help_with_run(run_id: int, attempt_number: int, first_batch: int) -> None:
    chunk_worker.help_with_run(run_id, attempt_number, first_batch)
