"""The Reconciliation Service API 0.2, which OpenRefine speaks. See docs/openrefine.md."""
