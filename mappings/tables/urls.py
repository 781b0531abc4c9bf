from django.urls import path

from mappings.tables.views import rules, table_files, tables

urlpatterns = [
    path("tables/", tables.tables, name="tables"),
    path("tables/-/new/", tables.new, name="table-new"),
    path("tables/-/fields/<int:pk>/", tables.field_values, name="field-values"),
    # The name of a property's or a field's table may hold any character.
    path("tables/<path:name>/-/rule/", rules.rule, name="rule"),
    path("tables/<path:name>/-/preview/", rules.rule_preview, name="rule-preview"),
    path("tables/<path:name>/-/move/", rules.move, name="pattern-move"),
    path("tables/<path:name>/-/import/", table_files.import_table, name="table-import"),
    path("tables/<path:name>/-/export/", table_files.export, name="table-export"),
    path("tables/<path:name>/-/delete/", tables.delete, name="table-delete"),
    path("tables/<path:name>/", tables.table, name="table"),
]
