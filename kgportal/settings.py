"""Django settings, read from the environment and the home folder's `.env`. See docs/operating.md."""

from datetime import timedelta
from pathlib import Path
from urllib.parse import quote, unquote

from django.utils.functional import SimpleLazyObject
from django.utils.module_loading import import_string

from kgportal import APPS, EMBEDDING_MODELS
from kgportal import environment as env

BASE_DIR = Path(__file__).resolve().parent.parent
KGPORTAL_HOME = env.home()
KGPORTAL_PUBLIC = env.flag("KGPORTAL_PUBLIC")
KGPORTAL_WORKERS = env.number("KGPORTAL_WORKERS", 2)
KGPORTAL_WEB_WORKERS = env.number("KGPORTAL_WEB_WORKERS", 2)
KGPORTAL_PART_ROWS = env.number("KGPORTAL_PART_ROWS", 100_000, minimum=1)
KGPORTAL_EMBEDDING_MODEL = env.unless_off("KGPORTAL_EMBEDDING_MODEL", EMBEDDING_MODELS)

KGPORTAL_URL = env.text("KGPORTAL_URL").rstrip("/")
KGPORTAL_LANDING_DAYS = env.number("KGPORTAL_LANDING_DAYS", 0, minimum=0)

DEBUG = env.flag("KGPORTAL_DEBUG")
TIME_ZONE = env.time_zone("KGPORTAL_TIME_ZONE")
LANGUAGE_CODE = "en-gb"
USE_I18N = False

INSTALLED_APPS = [
    *APPS,
    "kgportal.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.sitemaps",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

# Storage

DATABASES = {"default": env.database(KGPORTAL_HOME / "portal.sqlite3")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = KGPORTAL_HOME / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STORAGES = {
    "default": env.storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Pages

ROOT_URLCONF = "kgportal.urls"
WSGI_APPLICATION = "kgportal.wsgi.application"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "kgportal.monitoring.requests.Measured",
    "kgportal.web.middleware.ContentSecurityPolicy",
    "kgportal.web.middleware.LimitedWait",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "kgportal.web.middleware.Common",
    "kgportal.accounts.limits.SizeLimit",
    "kgportal.web.unsaved_forms.UnsavedForms",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "kgportal.accounts.limits.RateLimit",
    "kgportal.web.middleware.UserErrors",
    "kgportal.web.middleware.HtmxMessages",
    "kgportal.accounts.middleware.LoginRequired",
    "axes.middleware.AxesMiddleware",
    "publishing.public.middleware.Visitors",
    "exchange.sparql.middleware.OwnIris",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel holds this folder as kgportal/templates, where APP_DIRS finds it.
        "DIRS": [BASE_DIR / "templates"] if (BASE_DIR / "manage.py").exists() else [],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["kgportal.templatetags.portal"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "kgportal.web.forms.Renderer"
CSRF_FAILURE_VIEW = "kgportal.web.error_pages.stale_form"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# Limits on requests. See docs/security.md.

KGPORTAL_PROXIES = env.number("KGPORTAL_PROXIES", 0, minimum=0)
KGPORTAL_RATE_ACCOUNT = env.number("KGPORTAL_RATE_ACCOUNT", 12_000, minimum=0)
KGPORTAL_RATE_ANONYMOUS = env.number("KGPORTAL_RATE_ANONYMOUS", 6_000, minimum=0)
KGPORTAL_RATE_SIGN_IN = env.number("KGPORTAL_RATE_SIGN_IN", 120, minimum=0)
KGPORTAL_IMPORT_MAX_MB = env.number("KGPORTAL_IMPORT_MAX_MB", 256)
KGPORTAL_UPLOAD_MAX_MB = env.number("KGPORTAL_UPLOAD_MAX_MB", 2048)
# These routes write their files straight to disk, so the larger limit holds for them.
KGPORTAL_STREAMED_UPLOADS = [
    "projects:draft-input",
    "exchange:named-graph",
    "projects:source-new",
    "projects:source-upload",
    "projects-api:source-upload",
    "exchange-api:submission-list",
    "projects-api:upload-list",
]
# Seconds for SQLite's write lock. With one more attempt, it stays under the minute that proxies allow.
KGPORTAL_LOCK_WAIT = 45
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 << 20
DATA_UPLOAD_MAX_NUMBER_FILES = 500
# A bulk action posts one field for each selected item.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

# Security

SECRET_KEY = env.text("KGPORTAL_SECRET_KEY") or env.stored_secret(KGPORTAL_HOME / "secret-key")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.words("KGPORTAL_ALLOWED_HOSTS")]
_public_url = env.url("KGPORTAL_URL", ["https", "http"])
if _public_url.hostname:
    ALLOWED_HOSTS.append(_public_url.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public_url.scheme}://{_public_url.netloc}"]
if _public_url.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# HSTS for subdomains, and preloading, are for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# What sources may reach. See docs/fetching.md.

KGPORTAL_ALLOWED_FOLDERS = env.folders("KGPORTAL_ALLOWED_FOLDERS")
KGPORTAL_PRIVATE_HOSTS = env.words("KGPORTAL_PRIVATE_HOSTS")
KGPORTAL_SOURCE_VARIABLES = env.hosts_by_variable("KGPORTAL_SOURCE_VARIABLES")
KGPORTAL_HTTP_TIMEOUT = env.number("KGPORTAL_HTTP_TIMEOUT", 60)
KGPORTAL_HTTP_DEADLINE = env.number("KGPORTAL_HTTP_DEADLINE", 1800)
KGPORTAL_HTTP_MAX_MB = env.number("KGPORTAL_HTTP_MAX_MB", 2048)
KGPORTAL_HTTP_RETRY_WAIT = env.number("KGPORTAL_HTTP_RETRY_WAIT", 1, minimum=0)

# RDF and SPARQL. See docs/sparql.md.

env.url("KGPORTAL_OXIGRAPH_URL", ["http", "https"])
KGPORTAL_OXIGRAPH_URL = env.text("KGPORTAL_OXIGRAPH_URL").rstrip("/")
KGPORTAL_SPARQL_TIMEOUT = env.number("KGPORTAL_SPARQL_TIMEOUT", 30)
KGPORTAL_SPARQL_MAX_RESULTS = env.number("KGPORTAL_SPARQL_MAX_RESULTS", 100_000)
KGPORTAL_SUBMISSION_MAX_MB = env.number("KGPORTAL_SUBMISSION_MAX_MB", 1536)

# Notices

DEFAULT_FROM_EMAIL = env.text("KGPORTAL_EMAIL_FROM", "kgportal@localhost")
_mail = env.url("KGPORTAL_EMAIL_URL", ["smtp", "smtp+tls", "smtps"])
EMAIL_HOST = _mail.hostname or ""
EMAIL_PORT = _mail.port or {"smtp+tls": 587, "smtps": 465}.get(_mail.scheme, 25)
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp+tls", _mail.scheme == "smtps"
EMAIL_TIMEOUT = 30

# Accounts

AUTH_USER_MODEL = "kgportal.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:login"
LOGIN_REDIRECT_URL = "/"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By address alone, one person's mistakes would lock out everyone behind the same proxy.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False
AXES_CLIENT_IP_CALLABLE = "kgportal.accounts.limits.client_address"

KGPORTAL_OIDC_ISSUER = env.secure_url("KGPORTAL_OIDC_ISSUER")
KGPORTAL_OIDC_CLIENT_ID = env.needed_by("KGPORTAL_OIDC_ISSUER", "KGPORTAL_OIDC_CLIENT_ID")
KGPORTAL_OIDC_CLIENT_SECRET = env.text("KGPORTAL_OIDC_CLIENT_SECRET")
KGPORTAL_OIDC_NAME = env.text("KGPORTAL_OIDC_NAME", "your institution")
KGPORTAL_OIDC_SCOPES = env.words("KGPORTAL_OIDC_SCOPES") or ["profile", "email"]
KGPORTAL_OIDC_ROLE_CLAIM = env.text("KGPORTAL_OIDC_ROLE_CLAIM", "groups")
KGPORTAL_OIDC_ROLES = {
    role: env.phrases(f"KGPORTAL_OIDC_{role.upper()}S") for role in ("viewer", "curator", "admin")
}

# REST API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "kgportal.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["kgportal.api.permissions.CuratorWrites"],
    "DEFAULT_PARSER_CLASSES": [
        "kgportal.api.parsers.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "kgportal.api.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "kgportal.api.errors.exception_handler",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    # Leaves `?format=` to the views that export in several formats.
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "kgportal API",
    "DESCRIPTION": "Any account may read. Curators and admins may write.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "ENUM_NAME_OVERRIDES": {"DecisionStatusEnum": "mappings.models.Decision.Status"},
}

# Task queue

_default_broker = f"sqla+sqlite:///{quote(str(KGPORTAL_HOME / 'broker.sqlite3'))}"
if env.url("CELERY_BROKER_URL", ["redis", "rediss", "amqp", "amqps", "sqla+sqlite"]).scheme.startswith(
    "amqp"
):
    # Redis and SQLite answer each write; RabbitMQ does only when it is asked to.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"confirm_publish": True}
    # RabbitMQ closes a channel that holds a message past its `consumer_timeout`, as a worker does while
    # all its processes are busy. The worker then connects again, and its running tasks go on.
    CELERY_BROKER_CHANNEL_ERROR_RETRY = True
    CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_BROKER_URL = env.text("CELERY_BROKER_URL", _default_broker)
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BEAT_SCHEDULE_FILENAME = str(KGPORTAL_HOME / "scheduler")
# Lazy, since importing Celery would add a fifth to the time in which a command starts.
CELERY_BEAT_SCHEDULE = SimpleLazyObject(lambda: import_string("kgportal.serving.timetable.TIMETABLE"))
CELERY_TASK_IGNORE_RESULT = True
# The web server sends these by name, without importing them, and so does not know the queue they declare.
CELERY_TASK_ROUTES = {
    "exchange.sparql.tasks.update_sparql": {"queue": "quick"},
    "vocabularies.authorities.tasks.ask": {"queue": "quick"},
}
CELERY_TIMEZONE = TIME_ZONE
CELERY_WORKER_CONSUMER = "kgportal.serving.consumer:Consumer"
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_POOL = "kgportal.serving.pool:TaskPool"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

_log_format = env.choice("KGPORTAL_LOG_FORMAT", ["text", "json"], "text")
_log_level = env.choice("KGPORTAL_LOG_LEVEL", ["info", "warning", "error"], "info" if DEBUG else "warning")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": f"kgportal.monitoring.logs.{_log_format.title()}"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "chosen", "level": _log_level.upper()}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Libraries only warn: below that, httpx logs whole addresses and Celery every task.
        **{app: {"level": "INFO"} for app in APPS},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "gunicorn.error": {"handlers": [], "propagate": True},
    },
}
