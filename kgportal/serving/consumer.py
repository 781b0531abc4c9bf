"""The part of a Celery worker that takes messages from the broker."""

import logging
from typing import Any

from celery.worker import consumer

logger = logging.getLogger(__name__)


class Consumer(consumer.Consumer):
    def on_unknown_task(self, body: Any, message: Any, exc: Exception) -> None:
        """After an upgrade this is no error: the job's row is still queued, so the sweep sends it anew."""
        logger.info("Dropped a message for %s, which is no task of this version.", exc)
        message.reject_log_error(logger, self.connection_errors)
