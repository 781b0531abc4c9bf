"""Every table and every decision on a concept, as one mapping set."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import yaml
from django.http import HttpResponseBase
from django.utils.timezone import localdate

from exchange.sssom import terms
from exchange.sssom.attribution import Credit, credits_of
from exchange.sssom.curies import Prefixes
from exchange.sssom.multivalued import join_values, split_values
from kgportal.db.bulk import batched
from kgportal.models import Project
from kgportal.snapshots import snapshot
from kgportal.web.downloads import download
from mappings.history.concepts import Concepts
from mappings.history.kinds import State, subject_of
from mappings.history.table_entries import TableEntry, entries_of
from mappings.models import Change, Decision, Rule, Table
from mappings.tables.files import vocabularies_of
from vocabularies.models import Concept, Vocabulary

FILE_NAME = "mappings.sssom.tsv"
MEDIA_TYPE = "text/tab-separated-values"

COLUMNS = (
    "subject_label",
    "subject_type",
    "predicate_id",
    "predicate_modifier",
    "object_id",
    "object_label",
    "object_type",
    "object_source",
    *terms.CREDITS,
    "comment",
    *terms.EXTENSIONS,
)
# sssom-py reads these as no value, and drops the row. A space after them saves it, and values are trimmed.
_READ_AS_MISSING = re.compile(r"#N/A( N/A)?|#NA|-?1\.#(IND|QNAN)|-?(NaN|nan)|<NA>|N/A|NA|NULL|None|n/a|null")
_IRI = re.compile(r"https?://\S+")

Row = dict[str, str]


@dataclass(frozen=True)
class MappingSet:
    text: str
    rows: int


def mapping_set(*, candidates: bool = True) -> MappingSet:
    """Call it inside `snapshot()`. Without `candidates`, the rows that lead to one are left out."""
    project, writer = Project.get(), _Writer(candidates)
    metadata = {
        "mapping_set_id": project.base_iri + FILE_NAME,
        "mapping_set_title": f"Tables and decisions of {project}",
        "extension_definitions": [
            {"slot_name": name, "property": f"kgportal:{name.removeprefix('ext_')}"}
            for name in terms.EXTENSIONS
        ],
    }
    return written(COLUMNS, writer.rows(), writer.prefixes, metadata)


def written(
    columns: Sequence[str], rows: Iterable[Row], prefixes: Prefixes, metadata: Mapping[str, object]
) -> MappingSet:
    """As SSSOM/TSV. The rows are made first, since that declares their prefixes."""
    lines = ["\t".join(_cell(row.get(column, "")) for column in columns) for row in rows]
    licence = {"license": "https://w3id.org/sssom/license/unspecified"}
    said = {"curie_map": dict(sorted(prefixes.declared.items())), **licence, **metadata}
    header = yaml.safe_dump(said, sort_keys=False, width=10_000).splitlines()
    return MappingSet(
        "\n".join([*(f"#{line}" for line in header), "\t".join(columns), *lines, ""]), len(lines)
    )


def sssom_download() -> HttpResponseBase:
    Project.get()  # A new portal makes it now, which it could not in a snapshot.
    with snapshot():
        return download(mapping_set().text, FILE_NAME, f"{MEDIA_TYPE}; charset=utf-8")


def _cell(text: str) -> str:
    # The csv module would leave a carriage return unquoted, since these lines do not end in one.
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[\t\r\n"]', text) else text


class _Writer:
    def __init__(self, candidates: bool) -> None:
        self.candidates = candidates
        self.prefixes = Prefixes()
        self._sources: dict[str, str] = {}

    def rows(self) -> Iterator[Row]:
        yield from self._concept_rows()
        rules = Rule.objects.select_related("table", "concept").order_by("id")
        entries = entries_of(rules)
        deciders = {subject_of(rule.table.name, rule.match, rule.lookup): rule.decision_id for rule in rules}
        credits = credits_of("rule", {subject: entry.state() for subject, entry in entries.items()})
        removals = {
            change.subject: change
            for change in Change.objects.standing().filter(kind="rule", after__isnull=True)
            if change.before and change.subject not in entries
        }
        for subject, change in removals.items():
            entries[subject] = TableEntry.from_state(subject, change.before)
            deciders[subject] = change.decision_id
        concepts = _concepts({uri for entry in entries.values() for uri in entry.concepts})
        waiting = Concepts().read([uri for uri, concept in concepts.items() if concept.candidate])
        for subject, entry in sorted(entries.items()):
            table, decision = json.loads(subject)[0], self._decisions.get(deciders[subject] or 0)
            for uri, note in entry.targets:
                if uri in waiting and not self.candidates:
                    continue
                row = self._rule_row(table, entry, uri, concepts, removed=subject in removals)
                if uri in waiting and subject not in removals:
                    row["ext_concept"] = _json(waiting[uri])
                yield (
                    row | self._credit(credits.get(subject, {}).get(uri or ""), decision) | {"comment": note}
                )

    def _concept_rows(self) -> Iterator[Row]:
        """Approvals, and the concepts that were added or edited in the portal."""
        changes = Change.objects.standing().filter(kind="concept").order_by("id")
        deciders = dict(changes.values_list("subject", "decision"))
        states = Concepts().read(deciders)
        credits = credits_of("concept", states)
        for uri, state in sorted(states.items()):
            if state["status"] == Concept.Status.ACTIVE:
                decision = self._decisions[deciders[uri]]
                yield {
                    **_subject(state["key"] or state["label"]),
                    "predicate_id": "skos:exactMatch",
                    "object_id": self.prefixes.compact(uri, state["vocabulary"]),
                    "object_label": state["label"],
                    **self._credit(credits.get(uri, {}).get(uri), decision),
                    "comment": decision.note,
                    "ext_concept": _json(state),
                }

    def _rule_row(
        self,
        table: str,
        entry: TableEntry,
        uri: str | None,
        concepts: Mapping[str, Concept],
        *,
        removed: bool,
    ) -> Row:
        row = {
            **_subject(entry.value),
            # A value cannot be the same as each of several concepts.
            "predicate_id": "skos:closeMatch" if len(entry.targets) > 1 else "skos:exactMatch",
            "predicate_modifier": terms.NOT if removed else "",
            "ext_table": table,
            "ext_match": entry.match,
            "ext_position": str(entry.position or ""),
        }
        if uri:
            concept = concepts.get(uri)
            curie = self.prefixes.compact(uri, concept.vocabulary.code if concept else "concept")
            return row | {"object_id": curie, "object_label": concept.label if concept else ""}
        if entry.replacement:
            return row | {"object_label": _literal(entry.replacement), "object_type": terms.LITERAL}
        if removed:
            return row | {"object_id": terms.IGNORED}
        return row | {"object_id": terms.NO_TERM, "object_source": self._source(table)}

    def _source(self, name: str) -> str:
        """The vocabulary in which a table looks for concepts, if there is just one."""
        if name not in self._sources:
            found = Vocabulary.objects.filter(pk__in=vocabularies_of(Table.objects.get(name=name)))
            iris = [(each.scheme or each.own_namespace()) for each in found]
            self._sources[name] = self.prefixes.compact(iris[0], "scheme") if len(iris) == 1 else ""
        return self._sources[name]

    @cached_property
    def _decisions(self) -> dict[int, Decision]:
        return Decision.objects.in_bulk()

    def _credit(self, imported: Credit | None, decision: Decision | None) -> Row:
        if imported is not None:
            return self._conforming(imported)
        if decision is None:
            return {"mapping_justification": terms.MANUAL}
        by_label = decision.summary.startswith("Accept the exact match")
        return {
            "mapping_justification": terms.LEXICAL if by_label else terms.MANUAL,
            "author_label": join_values([decision.author]),
            "reviewer_label": join_values([decision.reviewer]),
            "mapping_date": localdate(decision.created).isoformat(),
        }

    def _conforming(self, credit: Credit) -> Row:
        """The history keeps what another tool wrote. Only what SSSOM allows is passed on."""
        how = credit.get("mapping_justification")
        row = {"mapping_justification": how if how in terms.JUSTIFICATIONS else terms.UNSPECIFIED}
        for role in ("author", "reviewer"):
            row[f"{role}_label"] = credit.get(f"{role}_label", "")
            iris = filter(_IRI.fullmatch, split_values(credit.get(f"{role}_id", "")))
            row[f"{role}_id"] = join_values(
                self.prefixes.compact(iri, "orcid" if "//orcid.org/" in iri else "agent") for iri in iris
            )
        with suppress(ValueError):
            row["mapping_date"] = date.fromisoformat(credit.get("mapping_date", "")[:10]).isoformat()
        with suppress(ValueError):
            if 0 <= (confidence := float(credit.get("confidence", ""))) <= 1:
                row["confidence"] = str(confidence)
        return row


def _concepts(uris: set[str]) -> dict[str, Concept]:
    concepts = Concept.objects.select_related("vocabulary").defer("details")
    return {concept.uri: concept for some in batched(uris) for concept in concepts.filter(uri__in=some)}


def _subject(value: str) -> Row:
    return {"subject_label": _literal(value), "subject_type": terms.LITERAL}


def _literal(text: str) -> str:
    return f"{text} " if _READ_AS_MISSING.fullmatch(text) else text


def _json(state: State) -> str:
    return json.dumps(state, ensure_ascii=False, sort_keys=True)
