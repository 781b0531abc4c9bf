"""Django settings, read from the environment."""

from pathlib import Path

import environ

env = environ.Env()

BASE_DIR = Path(__file__).resolve().parent.parent
KGPORTAL_HOME = Path(env.str("KGPORTAL_HOME", default=".kgportal")).expanduser().resolve()

SECRET_KEY = env.str("KGPORTAL_SECRET_KEY", default="unset")

INSTALLED_APPS = [
    "kgportal",
    "vocabularies",
    "mappings",
    "ingest",
    "django.contrib.auth",
    "django.contrib.contenttypes",
]

DATABASES = {"default": env.db_url("DATABASE_URL", default=f"sqlite:///{KGPORTAL_HOME / 'portal.sqlite3'}")}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction fails at once, without waiting, if another has written since it read.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000",
    }

MEDIA_ROOT = KGPORTAL_HOME / "files"
AUTH_USER_MODEL = "kgportal.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
