from exchange.exports import stored_exports
from kgportal.celery import app


@app.task(name="ingest.tasks.build_export")
def build_export(pk: int) -> None:
    stored_exports.build(pk)
