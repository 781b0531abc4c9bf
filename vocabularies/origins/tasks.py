from django.utils import timezone

from kgportal.celery import QUICK, app
from kgportal.jobs import runner
from vocabularies.models import Origin


@app.task(queue=QUICK)
def check_due() -> None:
    for origin in Origin.objects.all():
        if not origin.active and origin.next_check and origin.next_check <= timezone.now():
            runner.restart(origin)
