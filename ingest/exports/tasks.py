from ingest.exports import keeping
from kgportal.celery import app


@app.task(name="ingest.tasks.build_export")
def build_export(pk: int) -> None:
    keeping.build(pk)
