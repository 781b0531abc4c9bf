"""Settings under which a portal's queues have names of their own, so that it can share a RabbitMQ host."""

import os

from kombu import Exchange, Queue

from kgportal.settings import *  # noqa: F403

_names = {queue: f"{os.environ['TEST_QUEUE_PREFIX']}-{queue}" for queue in ("long", "quick")}
CELERY_TASK_QUEUES = [Queue(name, Exchange(name), name, alias=queue) for queue, name in _names.items()]
