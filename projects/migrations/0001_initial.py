"""The app's first models come from `ingest`, whose migration 0019 declares them."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ingest", "0019_moved_and_renamed_models")]
