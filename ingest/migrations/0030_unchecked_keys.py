import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ingest', '0029_part_jobs'),
        ('mappings', '0020_unchecked_keys'),
    ]

    operations = [
        migrations.AlterField(
            model_name='logentry',
            name='field',
            field=models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='mappings.field'),
        ),
        migrations.AlterField(
            model_name='logentry',
            name='run',
            field=models.ForeignKey(db_constraint=False, on_delete=django.db.models.deletion.CASCADE, related_name='log', to='ingest.run'),
        ),
        migrations.AlterField(
            model_name='termcountchange',
            name='run',
            field=models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='term_count_changes', to='ingest.run'),
        ),
    ]
