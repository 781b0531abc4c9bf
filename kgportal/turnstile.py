"""Taking turns at SQLite's one write lock.

SQLite keeps no line: whoever finds the lock taken sleeps and tries again, so a run that begins each
transaction as it ends the last can shut curators out for seconds. Here a writer holds a file lock while it
waits, and the run's next transaction has to wait for that.
"""

import fcntl
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper


def install(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        # First, since an `execute_wrapper` block that is open now removes the last.
        connection.execute_wrappers.insert(0, _in_turn)


def _in_turn(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    if sql != "BEGIN IMMEDIATE":
        return execute(sql, params, many, context)
    with Path(f"{context['connection'].settings_dict['NAME']}-turn").open("ab") as turnstile:
        fcntl.flock(turnstile, fcntl.LOCK_EX)
        try:
            return execute(sql, params, many, context)
        finally:
            # Closing would not be enough if another thread had forked meanwhile.
            fcntl.flock(turnstile, fcntl.LOCK_UN)
