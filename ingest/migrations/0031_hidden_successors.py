from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ingest', '0030_unchecked_keys'),
    ]

    operations = [
        migrations.AlterField(
            model_name='note',
            name='kind',
            field=models.CharField(choices=[('record', 'Rejected row'), ('value', 'Dropped value'), ('file', 'Broken file'), ('waiting', 'Waiting edge'), ('skipped', 'Skipped file'), ('column', 'Changed column'), ('warning', 'Warning'), ('fetch', 'Fetch warning'), ('unmerged', 'Withheld merge'), ('merged', 'Merge'), ('hidden', 'Hidden successor')], max_length=10),
        ),
    ]
