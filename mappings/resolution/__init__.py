"""From a term to its concepts: the rule, applying it, and the counts that follow."""
