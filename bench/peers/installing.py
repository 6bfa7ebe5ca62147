"""Installing the peers into .tools, apart from the product's own packages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ..report import say

DBOS, NODE, POSTGRAPHILE = "3.9.0", "22.22.3", "5.1.5"
HERE = Path(__file__).parent
TOOLS = HERE.parents[1] / ".tools"


def _once(name, *commands, **options):
    """Runs the commands unless they have all succeeded before."""
    done = TOOLS / name / "installed"
    if not done.exists():
        say(f"Installing {name} into .tools")
        shutil.rmtree(done.parent, ignore_errors=True)
        for command in commands:
            subprocess.run(command, check=True, stdout=sys.stderr, **options)
        done.touch()


def dbos_python():
    folder = TOOLS / f"dbos-{DBOS}"
    python = folder / "bin/python"
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", f"dbos=={DBOS}"]
    _once(folder.name, [sys.executable, "-m", "venv", folder], install)
    return python


def _node_programs():
    folder = TOOLS / f"node-{NODE}"
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda is None and not folder.exists():
        sys.exit("PostGraphile's Node.js comes from conda-forge. Install micromamba, or give --alone.")
    channel = ["--override-channels", "-c", "conda-forge"]
    _once(folder.name, [conda, "create", "--quiet", "--yes", "--prefix", folder, *channel, f"nodejs={NODE}"])
    return folder / "bin"


def postgraphile_command():
    programs, folder = _node_programs(), TOOLS / f"postgraphile-{POSTGRAPHILE}"
    install = [programs / "npm", "install", "--no-audit", "--no-fund", "--prefix", folder]
    path = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    _once(folder.name, [*install, f"postgraphile@{POSTGRAPHILE}"], env=os.environ | path)
    # Node looks for packages beside the script.
    return [programs / "node", shutil.copy(HERE / "postgraphile.mjs", folder)]
