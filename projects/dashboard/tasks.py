from kgportal.celery import QUICK, app
from projects.dashboard.measurements import record_measurement


@app.task(queue=QUICK)
def measure() -> None:
    """Decisions are measured here, and not as they are taken, so that the next item shows at once."""
    record_measurement()
