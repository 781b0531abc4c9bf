import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('mappings', '0019_cheaper_counts'),
    ]

    operations = [
        migrations.AlterField(
            model_name='link',
            name='property',
            field=models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='links', to='mappings.property'),
        ),
        migrations.AlterField(
            model_name='term',
            name='field',
            field=models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='terms', to='mappings.field'),
        ),
    ]
