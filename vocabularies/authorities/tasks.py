from threading import Thread

from django.db import connection
from django.utils import timezone

from kgportal.celery import QUICK, app
from kgportal.jobs import runner
from kgportal.jobs.kinds import kind_for
from vocabularies.authorities.offers import wake
from vocabularies.models import Authority


@app.task(queue=QUICK)
def ask(label: str, pk: int) -> None:
    """The job mostly waits for another server, so it gets a thread of its own and takes no worker's turn."""

    def work() -> None:
        try:
            runner.run(kind_for(label), pk)
        finally:
            connection.close()

    Thread(target=work, name=f"authority {pk}", daemon=True).start()


def ask_due() -> None:
    for authority in Authority.objects.all():
        if authority.manifest is None or authority.answers.filter(due__lte=timezone.now()).exists():
            wake(authority)
