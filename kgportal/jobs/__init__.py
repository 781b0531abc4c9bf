"""Background work. A job is a row in the database; a message in the broker only wakes a worker.

A new kind of job needs a model that extends `kgportal.models.jobs.Job`, a `JobKind` that performs it, and a
call of `kinds.register` in its app's `ready`. Then `runner.send(job)` has a worker carry it out.
"""
