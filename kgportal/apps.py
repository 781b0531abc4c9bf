from importlib import import_module

from django.apps import AppConfig
from django.contrib.admin import apps
from django.db.backends.signals import connection_created

from kgportal.db import bulk, write_queue
from kgportal.files import permissions


class PortalConfig(AppConfig):
    name = "kgportal"

    def ready(self) -> None:
        permissions.protect_home()
        connection_created.connect(write_queue.install)
        connection_created.connect(bulk.tune_planner)
        import_module("kgportal.jobs.receivers")


class AdminConfig(apps.SimpleAdminConfig):
    """Leaves finding the `admin` modules to the root URLs, so that commands do not import them."""

    default = False
    default_site = "kgportal.admin_site.AdminSite"
