from django.contrib.sessions.backends.db import SessionStore

from kgportal.celery import QUICK, app


@app.task(queue=QUICK)
def clear_sessions() -> None:
    SessionStore.clear_expired()
