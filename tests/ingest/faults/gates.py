"""Has a worker wait at a stage of a run for as long as its home folder has the file `gate-STAGE`.

The worker leaves its process id in `at-STAGE`.
"""

import os
import time
from datetime import timedelta

from django.conf import settings

from ingest import liveness
from ingest.runs import attempts, execution, publishing, resolving, settling, writing


def gate_after(owner, name, stage):
    original = getattr(owner, name)

    def gated(*arguments, **options):
        result = original(*arguments, **options)
        gate = settings.KGPORTAL_HOME / f"gate-{stage}"
        if gate.exists():
            gate.with_name(f"at-{stage}").write_text(str(os.getpid()))
        while gate.exists():
            time.sleep(0.05)
        return result

    setattr(owner, name, gated)


gate_after(execution, "spec_of", "starting")
gate_after(execution, "fetch", "fetching")
gate_after(writing.Writer, "write", "staging")
gate_after(settling, "_withdraw", "withdrawing")
gate_after(resolving, "resolve_terms", "resolving")
gate_after(publishing, "_point", "publishing")
gate_after(execution, "publish", "published")

attempts.HEARTBEAT_SECONDS, liveness.SILENCE = 1, timedelta(seconds=15)
