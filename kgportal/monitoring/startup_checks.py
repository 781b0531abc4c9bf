"""Checks that the server and the workers make at start: misspelt settings, and unwritable storage."""

import logging
import os

from kgportal import environment, files
from kgportal.errors import did_you_mean

logger = logging.getLogger(__name__)

READ_ELSEWHERE = {"KGPORTAL_PASSWORD", "KGPORTAL_SETTINGS"}


def check_settings() -> None:
    known = environment.names_read | READ_ELSEWHERE
    for name in sorted(os.environ.keys() - known):
        # Only a warning: Kubernetes, for one, sets such variables after the name of a service.
        if name.startswith("KGPORTAL_"):
            logger.warning("%s is not a setting of kgportal.%s", name, did_you_mean(name, known))
    files.check_writable()
