"""The portal's settings, with a home folder that lasts for one test session."""

import atexit
import os
import shutil
import tempfile

os.environ["KGPORTAL_HOME"] = tempfile.mkdtemp(prefix="kgportal-tests-")
os.environ["KGPORTAL_EMBEDDING_MODEL"] = "off"
atexit.register(shutil.rmtree, os.environ["KGPORTAL_HOME"], ignore_errors=True)

from kgportal.settings import *  # noqa: E402, F403
from kgportal.settings import DATABASES, KGPORTAL_HOME  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, unlike memory, gives each thread a connection of its own, as in production.
    DATABASES["default"]["TEST"] = {"NAME": str(KGPORTAL_HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each test client would first list every static file.
WHITENOISE_AUTOREFRESH = True
# Tests come from one address, and reuse the ids of accounts.
KGPORTAL_RATE_ACCOUNT = KGPORTAL_RATE_ANONYMOUS = KGPORTAL_RATE_SIGN_IN = 0
