import time
from pathlib import Path

from kgportal.celery import QUICK, app


@app.task
def hold(path):
    """Occupies a worker for as long as the file that it creates exists."""
    Path(path).touch()
    while Path(path).exists():
        time.sleep(0.05)


@app.task(queue=QUICK)
def touch(path):
    Path(path).touch()
