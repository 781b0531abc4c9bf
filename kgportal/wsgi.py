import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from kgportal import garbage

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kgportal.settings")
application = get_wsgi_application()

# Imports the views now, so that a server which preloads this module does it once for all its workers.
get_resolver().check()
garbage.freeze()  # Or each full collection would go through all of that, while a request waits.
