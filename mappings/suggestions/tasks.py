from kgportal.celery import app


@app.task
def embed_concepts() -> None:
    from mappings.suggestions.embeddings import compute

    compute()


@app.task
def assess_queue() -> None:
    """A slice at a time, so that a run need not wait for a long queue to be scored."""
    from mappings.suggestions.queue_scores import assess

    if assess():
        assess_queue.delay()
