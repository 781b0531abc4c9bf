"""Other tools, each in an environment of its own under `.peers`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import ROOT, Timing, scratch_folder, timed

PEERS = {
    "OntoWeaver": ("ontoweaver==1.10.3", "run_ontoweaver.py"),
    "Morph-KGC": ("morph-kgc==2.10.0", "run_morph_kgc.py"),
    "maplib": ("maplib==0.20.26", "run_maplib.py"),
    "Splink": ("splink==5.0.0", "run_splink.py"),
}
MAPPERS = ["OntoWeaver", "Morph-KGC", "maplib"]


def install(name: str) -> Path:
    """Gives the environment's Python."""
    home = ROOT / ".peers" / name
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        base = shutil.which(os.environ.get("PEERS_PYTHON", "python3.12"))
        if not base:
            sys.exit("The peers need Python 3.12. Name one in PEERS_PYTHON.")
        subprocess.run([base, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEERS[name][0]], check=True)
        (home / "installed").touch()
    return python


def run(name: str, data: Path) -> Timing:
    # OntoWeaver leaves logs in the folder that it runs in.
    with scratch_folder() as folder:
        return timed([install(name), Path(__file__).with_name(PEERS[name][1]), data], cwd=folder)
