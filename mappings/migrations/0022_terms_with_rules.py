import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('mappings', '0021_unchecked_links'),
    ]

    operations = [
        migrations.AlterField(
            model_name='term',
            name='rule',
            field=models.ForeignKey(blank=True, db_index=False, help_text='The rule that applied.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='terms', to='mappings.rule'),
        ),
        migrations.AddIndex(
            model_name='term',
            index=models.Index(condition=models.Q(('rule__isnull', False)), fields=['rule'], name='term_by_rule'),
        ),
    ]
