from kgportal.celery import app
from vocabularies.ready_made.actions import offer_new_versions


@app.task
def check_packages() -> None:
    offer_new_versions()
