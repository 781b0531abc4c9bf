"""Tables and decisions as SSSOM/TSV, out and in. See docs/sssom.md."""
