"""Installing the peers into .tools, apart from the product's own packages."""

import shutil
import subprocess
import sys
from pathlib import Path

from ..report import say

DBOS, POSTGRAPHILE = "3.9.0", "5.3.0"
HERE = Path(__file__).parent
TOOLS = HERE.parents[1] / ".tools"


def _once(name, *commands):
    """Runs the commands unless they have all succeeded before."""
    done = TOOLS / name / "installed"
    if not done.exists():
        say(f"Installing {name} into .tools")
        shutil.rmtree(done.parent, ignore_errors=True)
        for command in commands:
            subprocess.run(command, check=True, stdout=sys.stderr)
        done.touch()


def dbos_python():
    folder = TOOLS / f"dbos-{DBOS}"
    python = folder / "bin/python"
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", f"dbos=={DBOS}"]
    _once(folder.name, [sys.executable, "-m", "venv", folder], install)
    return python


def postgraphile_command():
    folder = TOOLS / f"postgraphile-{POSTGRAPHILE}"
    install = ["npm", "install", "--no-audit", "--no-fund", "--prefix", folder]
    _once(folder.name, [*install, f"postgraphile@{POSTGRAPHILE}"])
    # Node looks for packages beside the script.
    return ["node", shutil.copy(HERE / "postgraphile.mjs", folder)]
