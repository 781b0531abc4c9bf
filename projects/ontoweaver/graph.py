"""From transformers to node entries, edges and the schema that they need."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kgportal.errors import PortalError, did_you_mean
from kgportal.files.names import UniqueNames
from mappings.language.patterns import compiled
from projects.ontoweaver.dialect import Branch, ParsedMapping, Transformer
from projects.ontoweaver.findings import Findings
from projects.ontoweaver.inputs import DataFile
from projects.ontoweaver.transformers import BuiltValue, ValueMaker, literal, shortest
from projects.ontoweaver.translations import TranslationTables

KEYWORD_AS_TEXT = "keyword_text"


@dataclass(frozen=True)
class Affix:
    side: str
    separator: str


@dataclass(frozen=True)
class _Entry:
    name: str
    transformer: Transformer
    branch: Branch


class Builder:
    def __init__(
        self,
        parsed: ParsedMapping,
        input: DataFile,
        affix: Affix,
        tables: TranslationTables,
        findings: Findings,
    ) -> None:
        self.parsed, self.input, self.affix = parsed, input, affix
        self.tables, self.findings = tables, findings
        self.nodes: dict[str, dict[str, Any]] = {}
        self.edges: list[dict[str, Any]] = []
        self.entries: list[_Entry] = []
        self.filled: dict[str, dict[str, list[Any]]] = defaultdict(dict)
        """By declared type or relation, then by property: the values."""
        self.metadata = {self._property(name): texts for name, texts in parsed.metadata.items() if texts}

    def mapping(self) -> dict[str, Any]:
        subject = self.parsed.subject
        for filler in self.parsed.fillers:
            with self.findings.converting(filler.place):
                self._fill(filler)
        self._add_source_columns()
        try:
            self._add_nodes(subject, [])
            if not self.entries:
                raise PortalError(self.input.lacks(subject.columns[0]))
        except PortalError as error:
            raise PortalError(f"{subject.place}: {error}") from None
        subjects = list(self.entries)
        for target in self.parsed.targets:
            with self.findings.converting(target.place):
                self._add_nodes(target, [entry.name for entry in subjects])
        for entry in self.entries[len(subjects) :]:
            for start in self._starts(entry.transformer, subjects):
                self._add_edge(start, entry.branch.relation, entry)
                self._add_edge(entry, entry.branch.reverse, start)
        metadata = {name: _unlisted(texts) for name, texts in self.metadata.items()}
        mapping = {
            "missing": self.input.missing,
            "metadata": metadata,
            "nodes": self.nodes,
            "edges": self.edges,
        }
        return {key: each for key, each in mapping.items() if each}

    def schema(self) -> dict[str, Any]:
        types: dict[str, Any] = {node["type"]: {} for node in self.nodes.values()}
        if "Concept" in types:
            types["Concept"] = {"code": "ConceptNode"}
            self.findings.note(
                "Concept", "Exports label this type ConceptNode, since Concept labels concepts."
            )
        parts = [*self.nodes.values(), *self.edges]
        names = [*(name for part in parts for name in part.get("properties", ())), *self.metadata]
        relations: dict[str, dict[str, str]] = {}
        for edge in self.edges:
            ends = {side: self.nodes[edge[side]]["type"] for side in ("from", "to")}
            so_far = relations.get(edge["relation"], ends)
            relations[edge["relation"]] = {side: type for side, type in so_far.items() if ends[side] == type}
        properties = {name: {"many": True} for name in names if name != "name"}
        return {"types": types, "properties": properties, "relations": relations}

    def _maker(self, transformer: Transformer) -> ValueMaker:
        return ValueMaker(transformer, self.input, self.tables, self.findings)

    def _property(self, name: str) -> str:
        if name == "name":
            self.findings.note(name, "It is built in and holds one value. Further ones show as conflicts.")
        if name == "keyword":
            self.findings.note(
                name, f"It is built in and holds concepts, so the texts go to {KEYWORD_AS_TEXT}."
            )
        return KEYWORD_AS_TEXT if name == "keyword" else name

    def _fill(self, filler: Transformer) -> None:
        values = [made.whole() for made in self._maker(filler).values()]
        if len(filler.properties) > 1:
            self.findings.note(
                filler.place, "Each of its properties is filled. OntoWeaver fills only the first."
            )
        for owner in self._owners(filler):
            for name in map(self._property, filler.properties):
                if name in self.filled[owner]:
                    text = f"Its values join the earlier ones of '{name}'. In OntoWeaver they replace them."
                    self.findings.note(filler.place, text)
                if values and name not in self.metadata:
                    self.filled[owner].setdefault(name, []).extend(values)

    def _owners(self, filler: Transformer) -> list[str]:
        """The declared types and the relations whose elements get a transformer's property."""
        if not filler.owners:
            own = self.parsed.subject.branches
            return list(dict.fromkeys(name for each in own for name in (each.declared, each.final)))
        branches = [branch for each in self.parsed.transformers() for branch in each.branches]
        known = {name for each in branches for name in (each.declared, each.relation, each.reverse) if name}
        owners = []
        for name in filler.owners:
            if name in known:
                owners.append(name)
            elif ending := [each.declared for each in branches if each.final == name]:
                owners += ending
                text = f"The nodes whose final type is '{name}' get the property. OntoWeaver loses it."
                self.findings.note(filler.place, text)
            else:
                text = f"Nothing makes a '{name}', so nothing gets the property.{did_you_mean(name, known)}"
                self.findings.note(filler.place, text)
        return list(dict.fromkeys(owners))

    def _add_source_columns(self) -> None:
        if not self.parsed.source_columns:
            return
        name = self._property(self.parsed.source_columns)
        for transformer in self.parsed.transformers():
            for branch in transformer.branches if transformer.columns else ():
                for type in (branch.declared, branch.final):
                    self.filled[type][name] = [{"constant": ", ".join(transformer.columns)}]

    def _properties(self, owner: str) -> dict[str, Any]:
        filled = {name: _unlisted(values) for name, values in self.filled[owner].items()}
        return {"properties": filled} if filled else {}

    def _add_nodes(self, transformer: Transformer, needs: list[str]) -> None:
        maker = self._maker(transformer)
        values, cases = maker.values(), list(self._cases(transformer))
        matched = maker.column(transformer.matched) if transformer.matched else None
        for made in values:
            for branch, condition in cases:
                name = UniqueNames(self.nodes, fold=True).new("_".join(branch.declared.split())[:150])
                node: dict[str, Any] = {"type": branch.final} | ({"needs": _unlisted(needs)} if needs else {})
                alias, own = f"each {name}", made
                if made.many or "rules" in made.value or (condition is not None and not matched):
                    node["for_each"] = made.value | {"as": alias}
                    own = BuiltValue({"column": alias}, made.late)
                if condition is not None:
                    node["where"] = {matched or alias: condition}
                self.nodes[name] = (
                    node | {"id": self._id(own, branch.final)} | self._properties(branch.declared)
                )
                self.entries.append(_Entry(name, transformer, branch))

    def _cases(self, transformer: Transformer) -> Iterator[tuple[Branch, Any]]:
        """Each branch with the condition under which it is the first to match."""
        earlier: list[str] = []
        # In an empty cell OntoWeaver searches the word that stands for it.
        empty = transformer.matched and ("None" if self.input.format in ("json", "xml") else "nan")
        for branch in transformer.branches:
            if branch.pattern is None:
                yield branch, None
                continue
            # Patterns for an ontology are written for labels whose first letter is in lower case.
            pattern = f"(?i){branch.pattern}" if self.input.format == "rdf" else branch.pattern
            compiled(pattern)
            yield branch, {"matches": pattern} | ({"unlike": list(earlier)} if earlier else {})
            earlier.append(pattern)
            if empty and compiled(pattern).found_in(empty):
                yield branch, ""
                empty = None

    def _id(self, made: BuiltValue, type: str) -> Any:
        if self.affix.side == "none":
            return made.whole()
        before, after = (
            (type + self.affix.separator, "")
            if self.affix.side == "prefix"
            else ("", self.affix.separator + type)
        )
        column = shortest(made.value)
        if isinstance(column, str) and not made.late and not {"{", "}"} & set(column):
            return {"template": f"{literal(before)}{{{column}}}{literal(after)}"}
        return made.whole([{"format": f"{literal(before)}{{value}}{literal(after)}"}])

    def _starts(self, transformer: Transformer, subjects: list[_Entry]) -> list[_Entry]:
        if (type := transformer.start) is None:
            return subjects
        others = [each for each in self.entries[len(subjects) :] if each.transformer is not transformer]
        for attribute in ("declared", "final"):
            for entries in (others, subjects):
                if found := [each for each in entries if getattr(each.branch, attribute) == type]:
                    return found
        hint = did_you_mean(type, [each.branch.declared for each in self.entries])
        self.findings.note(
            transformer.place, f"Nothing else makes a '{type}', so its nodes get no edge.{hint}"
        )
        return []

    def _add_edge(self, start: _Entry, relation: str | None, end: _Entry) -> None:
        if relation:
            self.edges.append(
                {"from": start.name, "relation": relation, "to": end.name} | self._properties(relation)
            )


def _unlisted(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items
