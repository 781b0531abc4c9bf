from exchange.marketplace.client import transfers


def dry_run(target):
    started = transfers.start_dry_run(None, target, "courses", "training-material", "", "summary", here=True)
    return transfers.carry_out(started.pk)


def push(target, after=None):
    return transfers.carry_out(transfers.start_push(None, after or dry_run(target), here=True).pk)


def change(courses, old, new):
    courses.edit("courses.csv", old, new)
    courses.ingest()
