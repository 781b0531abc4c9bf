from ingest.run_kinds import RunKind

NAMED_GRAPH = "named_graph"

RUN_KIND = RunKind(
    executor="exchange.named_graphs.loader.execute",
    summary_template="exchange/named_graphs/run_summary.html",
    outcome_template="exchange/named_graphs/run_outcome.html",
    in_line=True,
    keeps_files=True,  # The SPARQL store is rebuilt from them.
    rollback_refusal="belongs to a named graph. Withdraw the submission on the graph's page.",
    replay_refusal="belongs to a named graph. Submit its files again instead.",
)
