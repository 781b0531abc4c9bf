from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("exchange", "0001_initial"), ("ingest", "0021_datasets")]

    operations = [migrations.RenameField("namedgraph", "source", "dataset")]
