"""The decisions of the review queue. `verdicts.apply_verdict` is the way in; each is one history entry."""
