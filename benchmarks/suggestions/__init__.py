"""How well and how quickly concepts are suggested. docs/suggestions.md has the method and the figures."""
