"""A portal, opened by its home folder.

Each call runs in a subprocess. Django allows a process one portal, and refuses to query from a
thread with an event loop, such as Jupyter's.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kgportal.errors import PortalError

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]


class Frames(NamedTuple):
    nodes: "pd.DataFrame"
    edges: "pd.DataFrame"


class Portal:
    def __init__(self, home: PathLike | None = None, *, environment: Mapping[str, str] | None = None) -> None:
        """`home` defaults to KGPORTAL_HOME, as for the command. It is created on first use."""
        self.environment = dict(os.environ if environment is None else environment)
        self.home = _absolute(home or self.environment.get("KGPORTAL_HOME") or ".kgportal")

    def __repr__(self) -> str:
        return f"Portal({str(self.home)!r})"

    def load(self, folder: PathLike, *, force: bool = False) -> list[str]:
        """Import a project folder, as `kgportal load` does. Gives the warnings."""
        return self.call("load", _absolute(folder), force)

    def ingest(self, *sources: str) -> list[dict[str, Any]]:
        """Run sources (default: all enabled). Gives the runs, or raises unless all succeed."""
        return self.call("ingest", sources)

    def notes(self, *sources: str) -> "pd.DataFrame":
        """The notes of the published runs: what they dropped or warn of, with the place and reason."""
        return self.call("notes", sources)

    def frames(self, *, candidates: bool = True) -> Frames:
        """The fused graph, with a column for each property."""
        return Frames(*self.call("frames", candidates))

    def export(
        self, format: str, folder: PathLike, *, candidates: bool = True, force: bool = False
    ) -> dict[str, Any]:
        """Write the graph to a folder, as `kgportal export` does. Gives the manifest."""
        return self.call("export", format, _absolute(folder), candidates, force)

    def call(self, action: str, *arguments: Any) -> Any:
        """Run a function of `projects.notebook.actions` on this portal."""
        path = [str(Path(__file__).resolve().parents[2]), self.environment.get("PYTHONPATH")]
        own = {"KGPORTAL_HOME": str(self.home), "PYTHONPATH": os.pathsep.join(filter(None, path))}
        with tempfile.NamedTemporaryFile() as reply:
            ended = subprocess.run(
                [sys.executable, "-P", "-m", "projects.notebook.server", reply.name],
                input=pickle.dumps((action, arguments)),
                env=self.environment | own,
                stderr=subprocess.PIPE,
            )
            if ended.returncode:
                reason = ended.stderr.decode(errors="replace").strip()
                raise PortalError(reason or "kgportal was killed; it may have run out of memory.")
            succeeded, result = pickle.load(reply)
        if not succeeded:
            raise PortalError(result)
        return result


def _absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()
