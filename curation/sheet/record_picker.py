"""Choosing one record in a form. It works by the concept picker's script."""

from collections.abc import Collection, Mapping
from typing import Any

from django import forms

from ingest.graph.stored import StoredGraph


class RecordPicker(forms.Widget):
    """Submits an id: that of the chosen record, or else what was typed."""

    template_name = "curation/records/picker.html"

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> str:
        return data.get(f"{name}_text", "").strip() or data.get(name, "")


def record_names(ids: Collection[str]) -> dict[str, str]:
    if not ids:
        return {}
    graph = StoredGraph()
    return dict(graph.db.all(f"SELECT id, name FROM {graph.records_with(ids)}"))
