from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('ingest', '0021_datasets'),
    ]

    operations = [
        migrations.DeleteModel(
            name='Turn',
        ),
    ]
