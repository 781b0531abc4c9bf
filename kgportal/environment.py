"""Reads settings from the environment, and refuses a malformed one by its name."""

import os
import re
import tempfile
from importlib.util import find_spec
from pathlib import Path
from secrets import token_urlsafe
from typing import Any
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

import environ
from django.core.exceptions import ImproperlyConfigured

_FLAGS = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(["0", "false", "no", "off"], False)

names_read: set[str] = set()


def text(name: str, default: str = "") -> str:
    names_read.add(name)
    return os.environ.get(name, "").strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def phrases(name: str) -> list[str]:
    return [part.strip() for part in text(name).split(",") if part.strip()]


def flag(name: str, default: bool = False) -> bool:
    value = text(name, str(default))
    if value.lower() not in _FLAGS:
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not '{value}'.")
    return _FLAGS[value.lower()]


def unless_off(name: str, default: str) -> str:
    """A text that has a default. `off`, or setting it to nothing, gives an empty one."""
    value = text(name, "" if name in os.environ else default)
    return value if _FLAGS.get(value.lower(), value.lower() != "none") else ""


def choice(name: str, choices: list[str], default: str) -> str:
    value = text(name, default)
    if value.lower() not in choices:
        raise ImproperlyConfigured(f"{name} must be {' or '.join(choices)}, not '{value}'.")
    return value.lower()


def number(name: str, default: int, minimum: int = 1) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < minimum:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {minimum}, not '{value}'.")
    return int(value)


def url(name: str, schemes: list[str]) -> SplitResult:
    # The messages leave the value out, since it may hold a password.
    value = text(name)
    try:
        parts = urlsplit(value)
        _ = parts.port
    except ValueError:
        raise ImproperlyConfigured(f"{name} is not a valid address: check its host and port.") from None
    if value and parts.scheme not in schemes:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ImproperlyConfigured(f"{name} must start with {starts}.")
    return parts


def secure_url(name: str) -> str:
    parts = url(name, ["https", "http"])
    if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ImproperlyConfigured(f"{name} must start with https://, unless it is on this machine.")
    return text(name).rstrip("/")


def needed_by(other: str, name: str) -> str:
    if text(other) and not text(name):
        raise ImproperlyConfigured(f"{other} is set, so {name} must be too.")
    return text(name)


def time_zone(name: str) -> str:
    value = text(name, "UTC")
    try:
        return ZoneInfo(value).key
    except (KeyError, ValueError, OSError):
        raise ImproperlyConfigured(f"{name} must be a zone such as Europe/Vienna, not '{value}'.") from None


def folders(name: str) -> list[Path]:
    paths = [Path(part.strip()).expanduser() for part in text(name).split(os.pathsep) if part.strip()]
    for path in paths:
        if not path.is_absolute():
            raise ImproperlyConfigured(f"{name} must list absolute paths, not '{path}'.")
    return paths


def hosts_by_variable(name: str) -> dict[str, list[str]]:
    hosts: dict[str, list[str]] = {}
    for entry in words(name):
        variable, _, host = entry.partition("=")
        if not variable.isidentifier() or not host:
            raise ImproperlyConfigured(f"{name} must list pairs such as API_TOKEN=api.example.org.")
        hosts.setdefault(variable, []).append(host)
    return hosts


def home() -> Path:
    """The folder of all state. Creates it, and reads its `.env` file, which the environment overrides."""
    folder = Path(text("KGPORTAL_HOME", ".kgportal")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (folder / ".env").exists():
            environ.Env.read_env(folder / ".env", encoding="utf-8-sig")
    except OSError as error:
        raise ImproperlyConfigured(f"KGPORTAL_HOME: cannot use {folder}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{folder / '.env'} is not UTF-8 text.") from None
    return folder


def stored_secret(path: Path, size: int = 50) -> str:
    """A random secret, generated once. Processes that start together all get the same one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(token_urlsafe(size))
            draft.flush()
            try:
                os.link(draft.name, path)
            except FileExistsError:
                return stored_secret(path)
    return path.read_text().strip()


def storage() -> dict[str, Any]:
    bucket, _, prefix = text("KGPORTAL_S3_BUCKET").removeprefix("s3://").partition("/")
    endpoint = url("KGPORTAL_S3_ENDPOINT", ["https", "http"]).geturl()
    if not bucket:
        if endpoint:
            raise ImproperlyConfigured("KGPORTAL_S3_ENDPOINT needs KGPORTAL_S3_BUCKET too.")
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    if not re.fullmatch(r"[\w.-]+", bucket):
        raise ImproperlyConfigured(
            "KGPORTAL_S3_BUCKET must be a bucket's name, or NAME/PREFIX. "
            "The server's address goes in KGPORTAL_S3_ENDPOINT."
        )
    if not (find_spec("storages") and find_spec("boto3")):
        raise ImproperlyConfigured("KGPORTAL_S3_BUCKET needs kgportal's `s3` extra installed.")
    options = {"bucket_name": bucket, "location": prefix.strip("/"), "endpoint_url": endpoint or None}
    return {"BACKEND": "kgportal.files.bucket.Bucket", "OPTIONS": options}


def database(default_file: Path) -> dict[str, Any]:
    if url("DATABASE_URL", ["postgresql", "postgres", "sqlite"]).scheme:
        config = environ.Env.db_url_config(text("DATABASE_URL"))
    else:
        config = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(default_file)}
    if config["NAME"] in ("", ":memory:"):
        raise ImproperlyConfigured("DATABASE_URL must end with the name of a database.")
    options = config.setdefault("OPTIONS", {})
    if config["ENGINE"].endswith("sqlite3"):
        # A deferred transaction fails at once, without waiting, if another has written since it read.
        options["transaction_mode"] = "IMMEDIATE"
        # For one attempt: `db.write_queue` decides how long a writer keeps trying.
        options["timeout"] = 10
        options["init_command"] = (
            # The page size counts only before a new file's first write.
            "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000; "
            "PRAGMA journal_size_limit=67108864"
        )
    else:
        options.setdefault("connect_timeout", 10)
        # A new server process plans slowly at first, and a decision would hold the lock meanwhile.
        config = {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, **config}
    return config
