import sys

from kgportal.cli import main

sys.exit(main())
