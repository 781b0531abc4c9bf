"""A mapping's node entries and edges."""

from typing import TYPE_CHECKING, Any

from mappings.models.schema import CONCEPT_LABEL
from projects.wizard.additions import Additions
from projects.wizard.forms.context import FormContext, SubForm
from projects.wizard.forms.fields import as_list, choice, put, text
from projects.wizard.forms.steps import StepForms
from projects.wizard.forms.values import ConditionForms, PropertyForms, ValueForm, ValueForms
from projects.wizard.names import steps_of, unused

if TYPE_CHECKING:
    from projects.wizard.profiles import Column

BY = {"by:id": "A node with an id…", "by:match": "A node with a property…"}
TO_CONCEPT = "by:value"


class NodeForm(SubForm):
    entry = text("Entry", "What edges call these nodes.")
    type = text("Type", among="types")
    alias = text("Called", "The column that then holds each one.")

    def __init__(self, context: FormContext, prefix: str, name: str, raw: dict[str, Any]) -> None:
        self.name, self.raw = name, raw
        loop = raw.get("for_each") or {}
        super().__init__(context, prefix, {"entry": name, "type": raw.get("type"), "alias": loop.get("as")})
        self.is_new_type = raw.get("type") in context.additions["types"].keys() - context.schema.types
        self.id = ValueForms(context, f"{prefix}-id", raw.get("id"))
        self.label = ValueForms(context, f"{prefix}-label", raw.get("name"))
        self.loop = ValueForm(context, f"{prefix}-loop", loop or None)
        self.properties = PropertyForms(context, f"{prefix}-p", raw.get("properties"))
        self.where = ConditionForms(context, f"{prefix}-w", raw.get("where"))
        if loop:
            samples = self._samples_of_items(
                str(loop.get("as")).casefold(), str(loop.get("column")).casefold()
            )
            for row in (*self.id.rows, *self.label.rows, *self.properties.rows):
                row.samples = samples
        shown = ("type", "id", "name", "for_each", "properties", "where")
        self.unshown = [key for key in raw if key not in shown]

    def _samples_of_items(self, alias: str, column: str) -> dict[str, list[str]]:
        """The input's samples, and those of the list's items under the name that the entry gives them."""
        inner = {
            alias + name.removeprefix(column).removeprefix("[]"): texts
            for name, texts in self.context.samples.items()
            if name.startswith(column)
        }
        items = dict.fromkeys(text for effect in self.loop.effects for text in effect.after)
        return self.context.samples | inner | {alias: list(items)}

    def result(self) -> dict[str, Any]:
        node = dict(self.raw)
        if "type" in self.changed_data:
            put(node, "type", self.cleaned_data["type"])
            self.context.declare_type(self.cleaned_data["type"])
        if loop := self.loop.result():
            loop = loop if isinstance(loop, dict) else {"column": loop}
            loop = loop | {"as": self.cleaned_data["alias"] or steps_of(loop.get("column", "item"))[-1]}
        parts = {"for_each": loop, "id": self.id.result(), "name": self.label.result()}
        for key, value in (
            parts | {"properties": self.properties.result(), "where": self.where.result()}
        ).items():
            put(node, key, value)
        return node


class EndForm(SubForm):
    by = choice("End")
    type = text("Of type", among="types")

    def __init__(self, context: FormContext, prefix: str, label: str, raw: Any, entries: list[str]) -> None:
        self.raw = raw
        self.given: dict[str, Any] = raw if isinstance(raw, dict) else {"entry": raw} if raw else {}
        entry = self.given.get("entry") if self.given else next(iter(entries), None)
        by = f"entry:{entry}" if entry else "by:match" if self.given.get("match") else "by:id"
        by = TO_CONCEPT if self.given.get("value") else by
        super().__init__(context, prefix, {"by": by, "type": self.given.get("type")})
        self.fields["by"].label = label
        ways = BY | ({TO_CONCEPT: "A value’s concept…"} if label == "To" else {})
        self.offer("by", [*((f"entry:{name}", name) for name in entries), *ways.items()])
        values = {str(self.given.get("property", "")): self.given["value"]} if by == TO_CONCEPT else None
        self.concept = PropertyForms(context, f"{prefix}-c", values, concepts=True) if ways != BY else None
        self.id = ValueForms(context, f"{prefix}-id", self.given.get("id"))
        self.match = PropertyForms(context, f"{prefix}-m", self.given.get("match"))

    def result(self, renamed: dict[str, str]) -> Any:
        way, _, which = self.cleaned_data["by"].partition(":")
        if way == "entry":
            return renamed.get(which, which)
        if which == "value" and self.concept:
            found = self.concept.result()
            values = next(iter(found.values())) if len(found) == 1 else as_list(list(found.values()))
            return {"property": next(iter(found)), "value": values} if found else {}
        if "type" in self.changed_data:
            self.context.declare_type(self.cleaned_data["type"])
        others = ("entry", "property", "value", "id" if which == "match" else "match")
        end = {key: value for key, value in self.given.items() if key not in others}
        put(end, "type", self.cleaned_data["type"])
        put(end, which, (self.match if which == "match" else self.id).result())
        return end


class EdgeForm(SubForm):
    relation = text("Relation", among="relations")

    def __init__(self, context: FormContext, prefix: str, raw: dict[str, Any], entries: list[str]) -> None:
        self.raw = raw
        super().__init__(context, prefix, {"relation": raw.get("relation")})
        self.start = EndForm(context, f"{prefix}-from", "From", raw.get("from"), entries)
        self.end = EndForm(context, f"{prefix}-to", "To", raw.get("to"), entries)
        self.ends = (self.start, self.end)
        self.properties = PropertyForms(context, f"{prefix}-p", raw.get("properties"))
        self.where = ConditionForms(context, f"{prefix}-w", raw.get("where"))
        shown = ("from", "relation", "to", "properties", "where")
        self.unshown = [key for key in raw if key not in shown]

    def clean(self) -> None:
        ends_set = self.start.has_changed() or self.end.has_changed()
        if not self.raw and ends_set and not self.cleaned_data.get("relation"):
            self.add_error("relation", "Name the relation of the new edge.")

    def result(self, renamed: dict[str, str]) -> dict[str, Any]:
        edge = self.raw | {"from": self.start.result(renamed)}
        if "relation" in self.changed_data:
            name = self.cleaned_data["relation"]
            put(edge, "relation", name)
            if name and name not in self.context.schema.relations:
                self.context.additions["relations"].setdefault(name, {})
        edge["to"] = self.end.result(renamed)
        put(edge, "properties", self.properties.result())
        put(edge, "where", self.where.result())
        return edge


class MappingForms:
    def __init__(
        self, data: Any, definition: dict[str, Any], additions: Additions, columns: "list[Column]"
    ) -> None:
        self.definition = definition
        self.context = context = FormContext(data, additions, columns)
        context.decimal = (definition.get("read") or {}).get("decimal")
        nodes, edges = definition.get("nodes") or {}, definition.get("edges") or []
        self.nodes = [NodeForm(context, f"n{n}", *entry) for n, entry in enumerate(nodes.items())]
        self.edges = [EdgeForm(context, f"e{n}", edge, list(nodes)) for n, edge in enumerate(edges)]
        self.new_node = NodeForm(context, "n-new", "", {})
        self.new_edge = EdgeForm(context, "e-new", {}, list(nodes))

    def has_changed(self) -> bool:
        return any(form.has_changed() for form in self.context.forms)

    def touched_steps(self) -> set[str]:
        return {
            str(form.prefix) for form in self.context.forms if isinstance(form, StepForms) and form.touched
        }

    def is_valid(self) -> bool:
        if not all([form.is_valid() for form in self.context.forms]):  # noqa: C419
            return False
        names: list[str] = []
        for node in (*self.nodes, self.new_node):
            if (name := node.cleaned_data["entry"] or node.name) and name in names and not node.removed:
                node.add_error("entry", f"Another entry is called '{name}'.")
            names.append(name)
        parts: list[NodeForm | EdgeForm] = [*self.nodes, self.new_node, *self.edges, self.new_edge]
        for row in [row for part in parts for row in part.where.repeats()]:
            row.add_error("test", "The column has this test already. For several texts, use “is one of”.")
        return not any(form.errors for form in self.context.forms)

    def result(self) -> tuple[dict[str, Any], Additions]:
        """The whole definition as the forms leave it, and what it adds to the schema."""
        nodes: dict[str, Any] = {}
        renamed: dict[str, str] = {}
        for form in (*self.nodes, self.new_node):
            node, name = form.result(), form.cleaned_data["entry"] or form.name
            if (node or name) and not form.removed:
                renamed[form.name] = name = name or unused(str(node.get("type", "node")).lower(), nodes)
                nodes[name] = node
        gone = {f"entry:{form.name}" for form in self.nodes if form.removed}
        edges = [
            form.result(renamed)
            for form in [*self.edges, *([self.new_edge] if self.new_edge.cleaned_data["relation"] else [])]
            if not form.removed and not gone & {form.start.cleaned_data["by"], form.end.cleaned_data["by"]}
        ]
        for node in nodes.values():
            if needs := as_list(node.get("needs")):
                put(node, "needs", _followed(needs, renamed, node["needs"]))
        self._follow_types(nodes, edges)
        self._bound_relations(nodes, edges)
        definition = dict(self.definition)
        put(definition, "nodes", nodes)
        put(definition, "edges", edges)
        return definition, self.context.additions

    def _follow_types(self, nodes: dict[str, Any], edges: list[dict[str, Any]]) -> None:
        """When an entry gets another name for a type that was never saved, so do the ends that sought it."""
        left = [node.get("type") for node in nodes.values()]
        for form in self.nodes:
            old, new = form.raw.get("type"), form.cleaned_data["type"]
            if form.is_new_type and new and old not in left:
                for end in [edge[side] for edge in edges for side in ("from", "to")]:
                    if isinstance(end, dict) and end.get("type") == old:
                        end["type"] = new

    def _bound_relations(self, nodes: dict[str, Any], edges: list[dict[str, Any]]) -> None:
        """A new relation runs between the types that the mapping uses it for, where that is one type."""
        for name, relation in self.context.additions["relations"].items():
            for side in ("from", "to"):
                ends = [edge[side] for edge in edges if edge.get("relation") == name]
                ends = [nodes.get(end, {}) if isinstance(end, str) else end for end in ends]
                types = [CONCEPT_LABEL if "value" in end else end.get("type") for end in ends]
                single = types and isinstance(types[0], str) and types.count(types[0]) == len(types)
                put(relation, side, types[0] if single else None)


def _followed(names: list[str], renamed: dict[str, str], before: Any) -> Any:
    now = [renamed.get(name, name) for name in names]
    return before if now == names else now
