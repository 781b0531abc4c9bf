"""`Posting` comes from `ingest`, whose migration 0019 declares it."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("vocabularies", "0007_checks_as_jobs"), ("ingest", "0019_moved_and_renamed_models")]
