from django.contrib.admin import apps


class AdminConfig(apps.SimpleAdminConfig):
    """Leaves finding the `admin` modules to the root URLs, so that commands do not import them."""

    default = False
    default_site = "kgportal.admin_site.AdminSite"
