"""The history of decisions: making and undoing them, proposals, and export to other portals.

A decision is a list of changes. Each has a `Kind`, a subject, and the subject's state before and after.
`log` applies and undoes them; `kinds` says what a new kind of change must provide.
"""
