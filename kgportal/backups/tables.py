"""A model's rows as JSON Lines, in values that no database has a dialect for."""

import json
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import IO, Any
from uuid import UUID

from django.apps.registry import Apps
from django.db import connection, models
from django.utils.duration import duration_iso_string

from kgportal.db import bulk

LEFT_OUT = {"sessions.session", "kgportal.process", "kgportal.lease"}
"""A session is a secret, signed with a key that the backup lacks. The others describe live processes."""

_AS_THEY_ARE = (
    models.IntegerField,
    models.TextField,
    models.CharField,
    models.BooleanField,
    models.ForeignKey,
)


def stored_models(apps: Apps) -> dict[str, type[models.Model]]:
    every = apps.get_models(include_auto_created=True)
    return {
        model._meta.label_lower: model for model in every if model._meta.managed and not model._meta.proxy
    }


def write_rows(model: type[models.Model], file: IO[bytes]) -> int:
    names = [field.name for field in model._meta.local_concrete_fields]
    file.write(_line(names))
    count = 0
    for rows in bulk.batched(model._base_manager.order_by().values_list(*names).iterator(5000)):
        file.write(b"".join(map(_line, rows)))
        count += len(rows)
    return count


def read_rows(model: type[models.Model], file: Iterable[bytes]) -> None:
    lines = iter(file)
    names = json.loads(next(lines))
    fields = {field.name: field for field in model._meta.local_concrete_fields}
    special = [
        (at, fields[name]) for at, name in enumerate(names) if not isinstance(fields[name], _AS_THEY_ARE)
    ]

    def rows() -> Iterator[list[Any]]:
        for row in map(json.loads, lines):
            for at, field in special:
                row[at] = field.get_db_prep_save(field.to_python(row[at]), connection)
            yield row

    bulk.insert(model, names, rows())


def _as_text(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, UUID | Decimal):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


_encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode


def _line(row: object) -> bytes:
    return _encode(row).encode() + b"\n"
