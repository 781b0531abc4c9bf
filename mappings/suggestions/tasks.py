from kgportal.celery import app


@app.task
def embed_concepts() -> None:
    from mappings.suggestions.embeddings import compute

    compute()
