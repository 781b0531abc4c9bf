from kgportal.celery import app


@app.task
def measure() -> None:
    from curation.quality.completeness import Completeness, record_completeness
    from ingest.graph.index.upkeep import catch_up

    catch_up()
    now = Completeness()
    record_completeness([now.overall(), *now.by_type(), *now.by_source()])
