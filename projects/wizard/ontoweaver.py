"""A draft from an OntoWeaver mapping."""

from io import BytesIO
from typing import Any

from ingest import landing
from kgportal.files.names import UniqueNames
from kgportal.models import User
from mappings.models import NAME, Table
from mappings.schema.declarations import declarations, declarations_in
from mappings.schema.spec import SchemaSpec
from projects.models.drafts import Draft
from projects.ontoweaver.conversion import Conversion
from projects.wizard import drafts


def draft_from(user: User, conversion: Conversion) -> Draft:
    landed = landing.keep(conversion.data_name, BytesIO(conversion.data))
    fetch = {"upload": [{"name": landed.name, "checksum": landed.checksum}]}
    taken = UniqueNames(Table.objects.values_list("name", flat=True), fold=True)
    names = {name: taken.new(name) for name in conversion.tables}
    tables = {names[name]: {"rows": rows} for name, rows in conversion.tables.items()}
    draft = Draft(user=user, name=drafts.name_for(fetch), proposed=False)
    draft.definition = {"fetch": fetch} | _with_tables(conversion.source, names)
    draft.additions = conversion.schema | {"tables": tables}
    unconverted = [f"Not converted: {each}" for each in conversion.unconverted]
    draft.remarks = [*unconverted, *_differences(conversion.schema), *conversion.notes]
    drafts.store(draft)
    return draft


def _with_tables(data: Any, names: dict[str, str]) -> Any:
    """The definition, with each `lookup` step naming its table as the portal will."""
    if isinstance(data, list):
        return [_with_tables(item, names) for item in data]
    if not isinstance(data, dict):
        return data
    return {
        key: [_step(step, names) for step in value] if key == "steps" else _with_tables(value, names)
        for key, value in data.items()
    }


def _step(step: Any, names: dict[str, str]) -> Any:
    options = step.get("lookup") if isinstance(step, dict) else None
    if isinstance(options, dict):
        return {"lookup": options | {"table": names[options["table"]]}}
    return {"lookup": names[options]} if options else step


def _differences(schema: dict[str, Any]) -> list[str]:
    existing = declarations()
    return [
        f"The schema declares '{name}' differently in {section}, and stays as it is. The graph may differ."
        for section, wanted in declarations_in(SchemaSpec.model_validate(schema)).items()
        for name, declaration in wanted.items()
        if name != NAME and name in existing[section]
        if any(existing[section][name].get(key) != value for key, value in declaration.items())
    ]
