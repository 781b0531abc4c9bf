import sys
from importlib import import_module

from mappings.language.steps import registry

STEP = """
from mappings.language.steps.base import Step

class Mark(Step):
    def apply(self, text, context):
        return text + "{}"
"""


def test_a_change_to_a_steps_code_maps_known_rows_anew(catalogue, tmp_path, monkeypatch):
    def install(mark):
        (tmp_path / "marks.py").write_text(STEP.format(mark))
        sys.modules.pop("marks", None)
        step = import_module("marks").Mark
        monkeypatch.setattr(registry, "added", lambda: {"mark": step})

    monkeypatch.syspath_prepend(tmp_path)
    catalogue.edit("sources/courses.yaml", "name: title", "name: {column: title, steps: [mark]}")
    for mark in ("!", "?!"):
        install(mark)
        catalogue.load()
        catalogue.ingest()
        assert catalogue.graph().nodes["c2"]["name"] == f"Finding names{mark}"
    assert catalogue.ingest().same_as
