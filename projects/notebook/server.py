"""The process that answers one call of a `Portal`."""

import os
import pickle
import sys
from pathlib import Path

import django
from django.core.exceptions import ImproperlyConfigured
from django.db import connections

from kgportal.db.upgrade import migrate_if_needed
from kgportal.errors import PortalError


def main(reply: Path) -> None:
    name, arguments = pickle.load(sys.stdin.buffer)
    os.environ["DJANGO_SETTINGS_MODULE"] = os.environ.get("KGPORTAL_SETTINGS") or "kgportal.settings"
    try:
        django.setup()
        migrate_if_needed()
        from projects.notebook import actions

        answer = True, getattr(actions, name)(*arguments)
        connections.close_all()
    except (PortalError, ImproperlyConfigured, OSError) as error:
        answer = False, str(error)
    with reply.open("wb") as file:
        pickle.dump(answer, file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
