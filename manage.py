#!/usr/bin/env python
"""Django's own commands, for developers. Operators use `kgportal`."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kgportal.settings")
    execute_from_command_line(sys.argv)
