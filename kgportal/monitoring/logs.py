"""Log lines as text or as JSON, with secrets masked and control characters escaped."""

import json
import logging
import os
import re
from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import unquote

from django.conf import settings

from kgportal.outbound.keys import PASSWORD, mask
from kgportal.outbound.secrets import redact, secrets_in

SECRET_NAME = re.compile("SECRET|PASSWORD|TOKEN|_KEY$")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
ORDINARY = 8
"""A password this short, such as `postgres`, is hidden only in addresses: elsewhere it may be a word."""


class Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        text = CONTROL.sub(lambda match: ascii(match[0])[1:-1], without_secrets(super().format(record)))
        return text.replace("\n", "\n    ")


class Json(logging.Formatter):
    """One object a line. A call adds to it with `extra={"fields": {…}}`."""

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        from celery import current_task  # Most commands log nothing, and start sooner without Celery.

        if current_task:
            entry |= {"task": current_task.name, "task_id": current_task.request.id}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(
            {key: without_secrets(each) if isinstance(each, str) else each for key, each in entry.items()}
        )


def without_secrets(text: str) -> str:
    return mask(redact(text, _secrets()))


@cache
def _secrets() -> dict[str, str]:
    found = {settings.SECRET_KEY: "KGPORTAL_SECRET_KEY"}
    for name, value in os.environ.items():
        if SECRET_NAME.search(name):
            found[value] = name
        elif address := PASSWORD.search(value):
            found[unquote(address[2])] = name
    of_sources = {name: os.environ.get(name, "").strip() for name in settings.KGPORTAL_SOURCE_VARIABLES}
    return {secret: name for secret, name in found.items() if len(secret) > ORDINARY} | secrets_in(of_sources)
