import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('mappings', '0020_unchecked_keys'),
        ('vocabularies', '0012_term_prefixes'),
    ]

    operations = [
        migrations.AlterField(
            model_name='link',
            name='concept',
            field=models.ForeignKey(db_constraint=False, on_delete=django.db.models.deletion.CASCADE, related_name='links', to='vocabularies.concept'),
        ),
        migrations.AlterField(
            model_name='link',
            name='term',
            field=models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='links', to='mappings.term'),
        ),
    ]
