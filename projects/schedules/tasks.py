from curation.quality.schedule import start_if_due
from kgportal.celery import QUICK, app
from projects.schedules.timetable import start_due


@app.task(queue=QUICK)
def tick() -> None:
    start_due()
    start_if_due()
