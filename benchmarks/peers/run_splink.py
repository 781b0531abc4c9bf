"""Splink (on DuckDB) on a crowd of people, with a model and blocking rules written for its columns."""

import sys
from pathlib import Path

import duckdb
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

folder = Path(sys.argv[1])
db = duckdb.connect()
db.read_parquet(str(folder / "people.parquet")).select("* EXCLUDE entity").create("people")
settings = SettingsCreator(
    link_type="dedupe_only",
    unique_id_column_name="id",
    comparisons=[
        cl.NameComparison("name"),
        cl.DamerauLevenshteinAtThresholds("born", 1),
        cl.JaroWinklerAtThresholds("address", [0.92, 0.8]),
        cl.LevenshteinAtThresholds("city", 2).configure(term_frequency_adjustments=True),
        cl.DamerauLevenshteinAtThresholds("postcode", 1),
        cl.LevenshteinAtThresholds("occupation", 2).configure(term_frequency_adjustments=True),
    ],
    # None is on the name alone, or on the name and the city, which would be quadratic in the common name.
    blocking_rules_to_generate_predictions=[
        block_on("name", "born"),
        block_on("postcode"),
        block_on("address"),
        block_on("born", "city"),
        block_on("born", "occupation"),
    ],
)
linker = Linker(DuckDBAPI(db).register("people"), settings, log_level="ERROR")
linker.training.estimate_probability_two_random_records_match([block_on("born", "postcode")], recall=0.5)
linker.training.estimate_u_using_random_sampling(max_pairs=1e7, seed=1)
for rule in (block_on("born", "postcode"), block_on("name", "address")):
    linker.training.estimate_parameters_using_expectation_maximisation(rule)
pairs = linker.inference.predict(threshold_match_probability=0.5)
clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.5).as_duckdbpyrelation()
groups = clusters.aggregate("list(id) AS members, 1 AS confidence", "cluster_id")
groups.write_parquet(str(folder / "groups.parquet"))
