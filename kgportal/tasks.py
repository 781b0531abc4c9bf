from django.contrib.sessions.backends.db import SessionStore

from kgportal.celery import QUICK, app


@app.task(queue=QUICK)
def tidy_up() -> None:
    """Deletes expired sessions, and the delivered messages that the SQLite broker would keep for ever."""
    SessionStore.clear_expired()
    if app.conf.broker_url.startswith("sqla+"):
        with app.connection_for_write() as connection:
            channel = connection.default_channel
            channel.session.query(channel.message_cls).filter_by(visible=False).delete()
            channel.session.commit()
