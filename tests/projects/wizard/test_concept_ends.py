"""Edges that end at concepts, with no YAML."""

import re
from decimal import Decimal

import pandas as pd

from ingest.graph.whole import Graph
from ingest.models import Run
from ingest.runs.execution import execute
from mappings.history import log
from mappings.schema.declarations import declarations
from projects.folders.load import load_project
from tests.fixtures.decisions import map_to
from tests.projects.wizard.support import Wizard
from vocabularies.models import Concept

ROWS = "team,skill,hours\nA,Publishing,2\nA,publishing,0.5\nB,whistling,1\n"


def saved_and_run(wizard):
    wizard.submit(go="try").submit(run="1")
    assert execute(Run.objects.get().pk).status == "succeeded"


def edges(property):
    return {edge[:2]: Decimal(edge.values.shown.get(property, ["inf"])[0]) for edge in Graph().edges()}


def test_the_forms_make_such_an_edge_with_its_relation_and_its_rule(wizard):
    wizard.start("teams.csv", ROWS).step("mapping").submit(drop="n0")
    wizard.submit({"n-new-type": "Team", "n-new-id-0-source": "team"})
    end = {"e-new-to-by": "by:value", "e-new-to-c-new-name": "skill", "e-new-to-c-new-source": "skill"}
    hours = {"e-new-p-new-name": "spent", "e-new-p-new-source": "hours", "e-new-p-new-fuse": "sum"}
    wizard.submit({"e-new-relation": "knows"} | end | hours)
    assert wizard.draft.definition["edges"][0]["to"] == {"property": "skill", "value": "skill"}
    assert "1 more once their values are reviewed" in wizard.step("try").text
    saved_and_run(wizard.step("mapping"))
    schema = declarations()
    assert schema["relations"]["knows"] == {"from": "Team", "to": "Concept"}
    assert schema["properties"]["skill"] == {"vocabularies": ["activities"]}
    assert edges("spent") == {("A", "https://example.org/activities/publishing"): Decimal("2.5")}


def test_the_gwas_catalog_gives_each_gene_and_disease_its_smallest_p_value(curator_client, shared, tmp_path):
    ontology, table = (
        shared / "data/disease-ontology/DO_cancer_slim.obo",
        shared / "data/gwas-catalog/cancer-associations.tsv",
    )
    (tmp_path / "project.yaml").write_text(f"name: Cancer\nvocabularies: {{doid: {{file: '{ontology}'}}}}")
    load_project(tmp_path)
    saved_and_run(
        Wizard(curator_client).start(table.name, table.read_bytes()).step("mapping").submit(as_edges="1")
    )

    uris = {}
    for term in ontology.read_text().split("[Term]")[1:]:
        uri = "http://purl.obolibrary.org/obo/DOID_" + re.search(r"(?m)^id: DOID:(\d+)", term)[1]
        for name, synonym in re.findall(r'(?m)^name: (.*)|^synonym: "(.*)" EXACT', term):
            uris[(name or synonym).lower().replace("-", " ")] = uri
    rows = pd.read_csv(table, sep="\t", dtype=str, header=0, names=["study", "trait", "gene", "snp", "p"])
    rows = rows[rows.gene.notna() & (rows.gene != "NR")].fillna({"p": "inf"})
    rows = rows.assign(gene="gene:" + rows.gene.str.strip(), p=rows.p.map(Decimal))

    def expected(uris):
        diseases = rows.trait.str.lower().str.replace("-", " ").map(uris)
        return rows.groupby(["gene", diseases]).p.min().to_dict()

    assert edges("p_value") == expected(uris)
    trait, disease = "Prostate cancer (gene x gene interaction)", uris["prostate cancer"]
    decision = map_to(None, [Concept.objects.get(label=trait).uri], [disease])
    assert edges("p_value") == expected(uris | {trait.lower(): disease}) != expected(uris)
    log.undo(None, decision)
    assert edges("p_value") == expected(uris)
