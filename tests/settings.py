"""The portal's settings, with a home folder that lasts for one test session."""

import atexit
import os
import shutil
import tempfile

os.environ["KGPORTAL_HOME"] = tempfile.mkdtemp(prefix="kgportal-tests-")
atexit.register(shutil.rmtree, os.environ["KGPORTAL_HOME"], ignore_errors=True)

from kgportal.settings import *  # noqa: E402, F403
